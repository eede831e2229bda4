// A tree that is not streamed has a pose that depends only on the grid's wind, which is two numbers. This table holds
// a model's exact poses for rings of such winds, so that a shader can blend four of them and need not lean every joint
// between a vertex and the ground. Each ring is made when a wind first reaches it, and its error is measured then.
import { DataTexture, RGBAIntegerFormat, UnsignedIntType } from "three";

import { clamp } from "../pose/algebra.js";
import type { Floats } from "../pose/algebra.js";
import { AT_ORIGIN, ROTATION_OFFSET, TRANSFORM_FLOATS } from "../pose/joints.js";
import { addBends, chainJoints, ride } from "../pose/joints.js";
import { ZONES } from "../types.js";
import type { Model } from "../types.js";
import { TEXTURE_WIDTH } from "./float_texture.js";

export const DIRECTIONS = 16;
const STEP_RAD = (2 * Math.PI) / DIRECTIONS;
const COSINES = Float64Array.from({ length: DIRECTIONS + 1 }, (_, i) => Math.cos(i * STEP_RAD));
const SINES = Float64Array.from({ length: DIRECTIONS + 1 }, (_, i) => Math.sin(i * STEP_RAD));
const OVER_STEP_SINE = 1 / Math.sin(STEP_RAD);
/** Still air, then each ring. They spread out because a stronger wind adds less lean. */
const SPEEDS_MS = [0, 1.2, 2.2, 3.3, 4.6, 6.2, 8.2, 11, 15, 20, 27, 36];
const SHORT_ONE = 32767;

/** A blend is its cell, the share of the cell's outer ring, and the weights of the cell's two directions. */
export const BLEND_FLOATS = 4;

function tableTexture(shorts: Int16Array): DataTexture {
  const words = new Uint32Array(shorts.buffer);
  const rows = words.length / (4 * TEXTURE_WIDTH);
  const texture = new DataTexture(words, TEXTURE_WIDTH, rows, RGBAIntegerFormat, UnsignedIntType);
  texture.needsUpdate = true;
  return texture;
}

export class LeanTable {
  /** What a stored shift of 1 stands for. */
  readonly reachM: number;
  readonly uniform: { value: DataTexture };
  /** One texel for each joint of each pose: the shift of its base, a spare, and its rotation, in 16 bits each. */
  #shorts = new Int16Array(TRANSFORM_FLOATS * TEXTURE_WIDTH);
  /** For the winds between each ring and the one inside it. */
  readonly #errorsM: number[] = [];
  readonly #tips: readonly number[];
  readonly #bends: Float64Array;
  readonly #exact: Float32Array;
  readonly #blended = new Float32Array(TRANSFORM_FLOATS);

  constructor(readonly model: Model) {
    const { count, parent, baseM } = model.joints;
    const parents = new Set(parent);
    this.#tips = [...parent.keys()].filter((joint) => !parents.has(joint));
    this.reachM = 2 * baseM.reduce((most, valueM) => Math.max(most, Math.abs(valueM)), 1e-3);
    this.#bends = new Float64Array(3 * count);
    this.#exact = new Float32Array(TRANSFORM_FLOATS * count);
    this.uniform = { value: tableTexture(this.#shorts) };
  }

  /**
   * Writes to `out[o]` the blend for a wind in the model's frame. Returns the most that the RMS of its tips' errors
   * is expected to be, or Infinity for a wind beyond the last ring.
   */
  blend(xMS: number, zMS: number, out: Floats, o: number): number {
    const speedMS = Math.sqrt(xMS * xMS + zMS * zMS);
    if (!(speedMS < SPEEDS_MS[SPEEDS_MS.length - 1])) return Infinity;
    let ring = 0;
    while (SPEEDS_MS[ring + 1] <= speedMS) ring++;
    while (this.#errorsM.length <= ring) this.#addRing();
    const direction = Math.floor(Math.atan2(zMS, xMS) / STEP_RAD) & (DIRECTIONS - 1);
    // These weights rebuild the wind's direction from the cell's two, so a lean that is linear in it loses nothing.
    const unit = OVER_STEP_SINE / Math.max(speedMS, 1e-9);
    const innerM2S2 = SPEEDS_MS[ring] ** 2;
    out[o] = DIRECTIONS * ring + direction;
    out[o + 1] = (speedMS * speedMS - innerM2S2) / (SPEEDS_MS[ring + 1] ** 2 - innerM2S2);
    out[o + 2] = unit * (xMS * SINES[direction + 1] - zMS * COSINES[direction + 1]);
    out[o + 3] = unit * (zMS * COSINES[direction] - xMS * SINES[direction]);
    return this.#errorsM[ring];
  }

  dispose(): void {
    this.uniform.value.dispose();
  }

  #addRing(): void {
    const ring = this.#errorsM.length;
    const rows = Math.ceil(((ring + 1) * DIRECTIONS * this.model.joints.count) / TEXTURE_WIDTH);
    const before = this.#shorts;
    this.#shorts = new Int16Array(TRANSFORM_FLOATS * TEXTURE_WIDTH * rows);
    this.#shorts.set(before);
    for (let direction = 0; direction < DIRECTIONS; direction++) this.#store(ring, direction);
    this.dispose();
    this.uniform.value = tableTexture(this.#shorts);

    // A blend is furthest out halfway between its poses, and the errors across and along a ring at worst add.
    this.#errorsM.push(Infinity);
    const [innerMS, outerMS] = [SPEEDS_MS[ring], SPEEDS_MS[ring + 1]];
    const halfwayMS = Math.sqrt((innerMS ** 2 + outerMS ** 2) / 2);
    let [acrossM, alongM] = [0, 0];
    for (let direction = 0; direction < DIRECTIONS; direction++) {
      acrossM = Math.max(acrossM, this.#measureM(halfwayMS, direction * STEP_RAD));
      alongM = Math.max(alongM, this.#measureM(0.999 * outerMS, (direction + 0.5) * STEP_RAD));
    }
    this.#errorsM[ring] = acrossM + alongM;
  }

  #poseExactly(speedMS: number, directionRad: number): void {
    const { model } = this;
    const windsMS = new Float64Array(3 * ZONES);
    model.zoneExposure.forEach((exposure, zone) => {
      windsMS[3 * zone] = exposure * speedMS * Math.cos(directionRad);
      windsMS[3 * zone + 2] = exposure * speedMS * Math.sin(directionRad);
    });
    addBends(model, undefined, windsMS, model.joints.count, 1, this.#bends.fill(0));
    chainJoints(model, AT_ORIGIN, this.#bends, model.joints.count, this.#exact);
  }

  #store(ring: number, direction: number): void {
    const { count, baseM } = this.model.joints;
    const [exact, shorts] = [this.#exact, this.#shorts];
    const first = TRANSFORM_FLOATS * count * (DIRECTIONS * ring + direction);
    this.#poseExactly(SPEEDS_MS[ring + 1], direction * STEP_RAD);
    for (let joint = 0, i = 0; joint < count; joint++)
      for (let k = 0; k < TRANSFORM_FLOATS; k++, i++) {
        const value = k < 3 ? (exact[i] - baseM[3 * joint + k]) / this.reachM : exact[i];
        shorts[first + i] = Math.floor(SHORT_ONE * clamp(value, -1, 1) + 0.5);
      }
  }

  /** The RMS distance of the blend's tips from the exact pose's. */
  #measureM(speedMS: number, directionRad: number): number {
    const { model } = this;
    const { tipM } = model.joints;
    const [blend, wantedM, drawnM] = [BLEND_FLOATS, 3, 3].map((length) => new Float32Array(length));
    this.blend(speedMS * Math.cos(directionRad), speedMS * Math.sin(directionRad), blend, 0);
    this.#poseExactly(speedMS, directionRad);
    let sumM2 = 0;
    for (const tip of this.#tips) {
      ride(model, 1, this.#exact, tip, tipM, 3 * tip, wantedM, 0);
      this.#exact.set(this.#blendJoint(blend, tip), TRANSFORM_FLOATS * tip);
      ride(model, 1, this.#exact, tip, tipM, 3 * tip, drawnM, 0);
      for (let axis = 0; axis < 3; axis++) sumM2 += (drawnM[axis] - wantedM[axis]) ** 2;
    }
    return Math.sqrt(sumM2 / this.#tips.length);
  }

  /** A joint's transform, as `blendLean` in shaders.ts finds it. */
  #blendJoint(blend: Float32Array, joint: number): Float32Array {
    const { count, baseM } = this.model.joints;
    const out = this.#blended.fill(0);
    const cell = blend[0];
    let restWeight = 1;
    for (let corner = 0; corner < 4; corner++) {
      const side = corner & 1;
      const pose = cell - (cell % DIRECTIONS) + ((cell + side) % DIRECTIONS) - (corner < 2 ? 0 : DIRECTIONS);
      if (pose < 0) break;
      const weight = blend[2 + side] * (corner < 2 ? blend[1] : 1 - blend[1]);
      const first = TRANSFORM_FLOATS * (count * pose + joint);
      for (let k = 0; k < TRANSFORM_FLOATS; k++) out[k] += (weight * this.#shorts[first + k]) / SHORT_ONE;
      restWeight -= weight;
    }
    out[ROTATION_OFFSET + 3] += restWeight;
    let lengthSquared = 0;
    for (let k = ROTATION_OFFSET; k < TRANSFORM_FLOATS; k++) lengthSquared += out[k] ** 2;
    for (let k = ROTATION_OFFSET; k < TRANSFORM_FLOATS; k++) out[k] /= Math.sqrt(lengthSquared);
    for (let axis = 0; axis < 3; axis++) out[axis] = baseM[3 * joint + axis] + this.reachM * out[axis];
    return out;
  }
}
