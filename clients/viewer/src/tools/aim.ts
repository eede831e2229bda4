import type { Client, Hit } from "sough";
import { Plane, Raycaster, Vector2, Vector3 } from "three";
import type { PerspectiveCamera, Ray } from "three";

const REACH_M = 500;
/** A twig is thinner than a pointer, so rays spiral out from it to this share of half the view's height. */
const SLOP = 0.05;
const SPIRAL_RAYS = 48;
const GOLDEN_ANGLE_RAD = 2.39996;
/** The daemon remembers a second, and a slow page can be further behind than that. */
const STALEST_S = 0.5;

/** Turns a place in the view, from -1 to 1 rightward and upward, into what is drawn there. */
export class Aim {
  readonly #client: Client;
  readonly #camera: PerspectiveCamera;

  constructor(client: Client, camera: PerspectiveCamera) {
    this.#client = client;
    this.#camera = camera;
  }

  ray(place: Vector2): Ray {
    const caster = new Raycaster();
    caster.setFromCamera(place, this.#camera);
    return caster.ray;
  }

  /** The thing of these kinds that is nearest to the place. The ground hides what is behind it. */
  async find<Kind extends Hit["what"]>(place: Vector2, kinds: readonly Kind[]) {
    const rays = Array.from({ length: SPIRAL_RAYS }, (_, i) => {
      const [spread, angleRad] = [SLOP * Math.sqrt(i / SPIRAL_RAYS), GOLDEN_ANGLE_RAD * i];
      const offset = new Vector2(Math.cos(angleRad) / this.#camera.aspect, Math.sin(angleRad));
      const { origin, direction } = this.ray(offset.multiplyScalar(spread).add(place));
      return { originM: origin.toArray(), direction: direction.toArray(), reachM: REACH_M };
    });
    const { shown, replica } = this.#client;
    const behindS =
      ((replica.latestFrame?.tick ?? Infinity) - this.#client.tick) / (replica.welcome?.tickRateHz ?? 1);
    const options = { ...shown, kinds: [...kinds, "ground" as const] };
    const now = () => this.#client.castRays(rays, { ...options, tick: undefined });
    const hits = await (behindS < STALEST_S ? this.#client.castRays(rays, options).catch(now) : now());
    return hits.find((hit): hit is Hit & { what: Kind } => kinds.some((kind) => kind === hit?.what));
  }

  /** The point under the place that is as deep in the view as `pointM`. */
  beside(place: Vector2, pointM: Vector3): Vector3 {
    const plane = new Plane().setFromNormalAndCoplanarPoint(
      this.#camera.getWorldDirection(new Vector3()),
      pointM,
    );
    return this.ray(place).intersectPlane(plane, new Vector3()) ?? pointM.clone();
  }
}
