import { MathUtils, Vector3 } from "three";
import type { PerspectiveCamera } from "three";

import { EYE_HEIGHT_M, forwardOf, keepInRange } from "./standpoint.js";
import type { Standpoint } from "./standpoint.js";

const SPEEDS_M_S = { walk: 3.5, fly: 14, orbit: 10 };
const EASING_S = 0.12;
const LEAST_CLEARANCE_M = 0.5;
const ORBIT_DEG_PER_VIEW = 160;

/** Moves a standpoint as a walker, a flier or an orbiter would. */
export class Pilot {
  readonly #velocityMS = new Vector3();

  constructor(public at: Standpoint) {}

  /** A drag, in heights of the view. The scene follows the pointer at any zoom. */
  drag(right: number, down: number): void {
    const { at } = this;
    const orbiting = at.mode === "orbit";
    const pivotM = this.#pivotM();
    const degPerView = orbiting ? -ORBIT_DEG_PER_VIEW : 1.3 * at.fovDeg;
    at.headingDeg -= right * degPerView;
    at.pitchDeg += down * degPerView;
    keepInRange(at);
    if (orbiting) this.#circle(pivotM);
  }

  /** Narrows the field of view, or in orbit closes on the pivot. */
  pinch(factor: number): void {
    if (this.at.mode !== "orbit") {
      this.zoom(factor);
      return;
    }
    const pivotM = this.#pivotM();
    this.at.orbitM /= factor;
    keepInRange(this.at);
    this.#circle(pivotM);
  }

  zoom(factor: number): void {
    this.at.fovDeg /= factor;
    keepInRange(this.at);
  }

  /** Turns to a point, and makes it the pivot. */
  face(pointM: Vector3): void {
    const toward = pointM.clone().sub(this.at.eyeM);
    this.at.orbitM = toward.length();
    this.at.headingDeg = MathUtils.radToDeg(Math.atan2(toward.x, -toward.z));
    this.at.pitchDeg = MathUtils.radToDeg(Math.atan2(toward.y, Math.hypot(toward.x, toward.z)));
    keepInRange(this.at);
  }

  /** `thrust` is rightward, upward and forward, in multiples of the usual speed. */
  travel(thrust: Vector3, elapsedS: number, groundM: (xM: number, zM: number) => number | undefined): void {
    const { at } = this;
    const forward = forwardOf(at.mode === "fly" ? at : { ...at, pitchDeg: 0 });
    const right = forwardOf({ ...at, headingDeg: at.headingDeg + 90, pitchDeg: 0 });
    const wantedMS = forward.multiplyScalar(thrust.z).addScaledVector(right, thrust.x);
    wantedMS.setY(wantedMS.y + thrust.y).multiplyScalar(SPEEDS_M_S[at.mode]);
    this.#velocityMS.lerp(wantedMS, 1 - Math.exp(-elapsedS / EASING_S));
    if (wantedMS.lengthSq() === 0 && this.#velocityMS.length() < 0.01) this.#velocityMS.setScalar(0);
    at.eyeM.addScaledVector(this.#velocityMS, elapsedS);

    const floorM = groundM(at.eyeM.x, at.eyeM.z);
    if (floorM === undefined) return;
    at.eyeM.y = at.mode === "walk" ? floorM + EYE_HEIGHT_M : Math.max(at.eyeM.y, floorM + LEAST_CLEARANCE_M);
  }

  aim(camera: PerspectiveCamera): void {
    camera.position.copy(this.at.eyeM);
    camera.lookAt(this.#pivotM());
    camera.fov = this.at.fovDeg;
    camera.updateProjectionMatrix();
    camera.updateMatrixWorld();
  }

  #pivotM(): Vector3 {
    return forwardOf(this.at).multiplyScalar(this.at.orbitM).add(this.at.eyeM);
  }

  #circle(pivotM: Vector3): void {
    this.at.eyeM.copy(pivotM).addScaledVector(forwardOf(this.at), -this.at.orbitM);
  }
}
