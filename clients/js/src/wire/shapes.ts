// A model's principal shapes, as docs/compact.md states them. The reference is proto/pose/shapes.c.
import { malformed } from "../error.js";
import type { Model } from "../types.js";
import { BitReader } from "./bits.js";
import { asBytes, asInteger } from "./fields.js";
import type { Fields } from "./fields.js";

const CODING = 1;
const SETS = 4;
const MOST_WHOLE_SHAPES = 32;
const MOST_LOCAL_SHAPES = 16384;
export const TIER_TRUNK = 1;
export const TIER_FIRST_SET = 2;

/** Its values add to a run of numbers that begins at `first`. */
interface Shape {
  readonly first: number;
  readonly scale: number;
  readonly values: Int8Array;
}

function readShape(bits: BitReader, first: number, length: number): Shape {
  const [scale, order] = [bits.float(), bits.unsigned(3)];
  const values = new Int8Array(length);
  for (let i = 0; i < length; i++) {
    const number = bits.golomb(order);
    bits.require(number < 256);
    values[i] = (number >> 1) ^ -(number & 1);
  }
  return { first, scale, values };
}

function readList(bits: BitReader, most: number, read: () => Shape): Shape[] {
  const length = bits.golomb(4);
  bits.require(length <= most);
  return Array.from({ length }, read);
}

function addShapes(shapes: readonly Shape[], weights: Float32Array, sums: Float32Array): void {
  for (let shape = 0; shape < weights.length; shape++) {
    if (weights[shape] === 0) continue;
    const { first, scale, values } = shapes[shape];
    const factor = scale * weights[shape];
    for (let i = 0; i < values.length; i++) sums[first + i] += factor * values[i];
  }
}

/** The sets of one model that have arrived. */
export class Shapes {
  /** The joints in order of group, and where each group begins among them. */
  #joints: readonly number[] = [];
  #groupFirst: number[] = [];
  #whole: readonly Shape[] = [];
  #local: readonly Shape[] = [];
  /** How many local shapes each tier has. */
  readonly #counts = [0];
  /** Scratch: each joint's sum of shapes, in order of group. */
  readonly #sums: Float32Array;

  constructor(readonly model: Model) {
    this.#sums = new Float32Array(3 * model.joints.count);
  }

  get topTier(): number {
    return this.#counts.length - 1;
  }

  wholeCount(tier: number): number {
    return tier >= TIER_FIRST_SET ? this.#whole.length : 0;
  }

  localCount(tier: number): number {
    return this.#counts[tier];
  }

  /** How many joints a tier bends. */
  jointCount(tier: number): number {
    const { count, inLevels } = this.model.joints;
    return tier >= TIER_FIRST_SET ? count : inLevels[tier];
  }

  /** Takes a `shapes` message, unless it has that set already. */
  add(message: Fields): void {
    const coding = asInteger(message.coding, "coding");
    if (coding !== CODING)
      throw malformed(
        `a model's shapes have coding ${coding}, and this client reads coding ${CODING}; upgrade it`,
      );
    const [set, held] = [asInteger(message.set, "set", 0, SETS - 1), Math.max(this.topTier - 1, 0)];
    if (set < held) return;
    if (set > held) throw malformed(`set ${set} of a model's shapes has come before what it builds on`);
    const bits = new BitReader(asBytes(message.coded, "coded"), "a set of shapes");
    if (set === 0) this.#readGroups(bits);
    const first = this.#groupFirst;
    const local = readList(bits, MOST_LOCAL_SHAPES, () => {
      const group = bits.golomb(4);
      bits.require(group + 1 < first.length);
      return readShape(bits, 3 * first[group], 3 * (first[group + 1] - first[group]));
    });
    if (set === 0) {
      const trunkCount = bits.golomb(4);
      const isTrunks = ({ first, values }: Shape) => first + values.length <= 3 * this.jointCount(TIER_TRUNK);
      bits.require(trunkCount <= local.length && local.slice(0, trunkCount).every(isTrunks));
      this.#whole = readList(bits, MOST_WHOLE_SHAPES, () => readShape(bits, 0, local.length));
      this.#counts.push(trunkCount);
    }
    this.#local = this.#local.concat(local);
    this.#counts.push(this.#local.length);
  }

  /** Sets the bends of a tier's joints from its weights: the whole shapes', then the local ones', which it spoils. */
  expand(tier: number, weights: Float32Array, bends: Float32Array): void {
    const wholeCount = this.wholeCount(tier);
    const local = weights.subarray(wholeCount, wholeCount + this.localCount(tier));
    const count = this.jointCount(tier);
    const sums = this.#sums.fill(0, 0, 3 * count);
    addShapes(this.#whole, weights.subarray(0, wholeCount), local);
    addShapes(this.#local, local, sums);
    const { ownBend } = this.model.joints;
    for (let i = 0; i < count; i++) {
      const joint = this.#joints[i];
      for (let axis = 0; axis < 3; axis++) bends[3 * joint + axis] = ownBend[joint] * sums[3 * i + axis];
    }
  }

  #readGroups(bits: BitReader): void {
    const { count } = this.model.joints;
    let group = 0;
    const groups = Array.from({ length: count }, () => (group = bits.bit() ? bits.golomb(4) : group));
    bits.require(groups.every((each) => each < count));
    this.#joints = groups.map((_, joint) => joint).sort((a, b) => groups[a] - groups[b] || a - b);
    const trunkCount = this.jointCount(TIER_TRUNK);
    bits.require(this.#joints.slice(0, trunkCount).every((joint) => joint < trunkCount));
    this.#groupFirst = [];
    this.#joints.forEach((joint, place) => {
      while (this.#groupFirst.length <= groups[joint]) this.#groupFirst.push(place);
    });
    this.#groupFirst.push(count);
  }
}
