import type { DataTexture } from "three";

import { shiftNodes } from "../pose/cage.js";
import { AT_ORIGIN, TRANSFORM_FLOATS, chainJoints, jointsInLevels } from "../pose/joints.js";
import { HINGE_FLOATS } from "../pose/leaves.js";
import type { Moment } from "../pose/moment.js";
import { ZONES } from "../types.js";
import type { Cage, Model, Tree } from "../types.js";
import { floatTexture } from "./float_texture.js";

const LEAST_TEXELS = 1 << 14;

/** This picture's posed joints and streamed hinges, in their models' frames, for the GPU to skin with. */
export class PoseTexture {
  #store = floatTexture(LEAST_TEXELS);
  #usedTexels = 0;
  #bends = new Float64Array(0);
  readonly #windsMS = new Float64Array(3 * ZONES);
  readonly uniform: { value: DataTexture } = { value: this.#store.texture };

  /** The whole texture is uploaded for each picture, so it shrinks as well as grows. */
  begin(): void {
    const texels = Math.max(2 * this.#usedTexels, LEAST_TEXELS);
    this.#usedTexels = 0;
    if (this.#store.floats.length / 4 > 2 * texels) this.#resize(texels);
    this.#store.texture.needsUpdate = true;
  }

  /** Adds the zones' winds, then the joints of the first `levels`; or for a soft plant, every node's shift. Returns the first texel. */
  addJoints(moment: Moment, model: Model, tree: Tree, shedShare: number, levels: number): number {
    if (model.cage) return this.#addShifts(moment, model, model.cage, tree);
    const count = jointsInLevels(model, levels);
    this.#resolve(moment, model, tree, shedShare, count);
    const first = this.#usedTexels;
    const floats = this.#take(4 * ZONES + TRANSFORM_FLOATS * count);
    for (let zone = 0; zone < ZONES; zone++)
      for (let axis = 0; axis < 3; axis++) floats[4 * zone + axis] = this.#windsMS[3 * zone + axis];
    chainJoints(model, AT_ORIGIN, this.#bends, count, floats.subarray(4 * ZONES));
    return first;
  }

  /** Adds a texel for each leaf. Returns the first. */
  addHinges(moment: Moment, model: Model, tree: Tree): number {
    const first = this.#usedTexels;
    moment.addHinges(model, tree, this.#take(HINGE_FLOATS * model.leaves.count).fill(0));
    return first;
  }

  /** Adds texels as they are. Returns the first. */
  addTexels(floats: readonly number[]): number {
    const first = this.#usedTexels;
    this.#take(floats.length).set(floats);
    return first;
  }

  dispose(): void {
    this.#store.texture.dispose();
  }

  #resolve(moment: Moment, model: Model, tree: Tree, shedShare: number, count: number): void {
    if (this.#bends.length < 3 * count) this.#bends = new Float64Array(3 * count);
    moment.resolve(model, tree, shedShare, count, this.#bends, this.#windsMS);
  }

  #addShifts(moment: Moment, model: Model, cage: Cage, tree: Tree): number {
    const { count } = model.joints;
    this.#resolve(moment, model, tree, 0, count);
    shiftNodes(cage, count, this.#bends);
    const first = this.#usedTexels;
    const floats = this.#take(4 * count);
    for (let joint = 0; joint < count; joint++)
      for (let axis = 0; axis < 3; axis++) floats[4 * joint + axis] = this.#bends[3 * joint + axis];
    return first;
  }

  #take(floats: number): Float32Array {
    const first = 4 * this.#usedTexels;
    if (first + floats > this.#store.floats.length) this.#resize((1.5 * (first + floats)) / 4);
    this.#usedTexels += floats / 4;
    return this.#store.floats.subarray(first, first + floats);
  }

  #resize(texels: number): void {
    const old = this.#store;
    this.#store = floatTexture(texels);
    this.#store.floats.set(old.floats.subarray(0, 4 * this.#usedTexels));
    this.uniform.value = this.#store.texture;
    old.texture.dispose();
  }
}
