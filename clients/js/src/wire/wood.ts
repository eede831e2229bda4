// One tree's wood in a compact stream. The reference is proto/wire/wood_track.c and wood_reader.c.
import { clamp } from "../pose/algebra.js";
import { ZONES } from "../types.js";
import type { Model } from "../types.js";
import type { BitReader } from "./bits.js";
import { TIER_FIRST_SET } from "./shapes.js";
import type { Shapes } from "./shapes.js";
import { Track } from "./track.js";

const WIND_VALUES = 3 * ZONES;
const EASE_TICKS = 8;

export interface Layout {
  readonly tier: number;
  readonly levels: number;
}

/** A vector for each of a level's branches, and one for each of its joints. */
function levelValues({ joints: { branch, inLevels } }: Model, level: number): number {
  let branches = 0;
  for (let joint = inLevels[level]; joint < inLevels[level + 1]; joint++)
    branches = Math.max(branches, branch[joint] + 1);
  return 3 * (branches + inLevels[level + 1] - inLevels[level]);
}

function addLevel({ joints }: Model, level: number, values: Float32Array, bends: Float32Array): void {
  const { inLevels, branch, branchBend, ownBend } = joints;
  const own = values.length - 3 * inLevels[level + 1];
  for (let joint = inLevels[level]; joint < inLevels[level + 1]; joint++)
    for (let axis = 0; axis < 3; axis++) {
      const shared = branch[joint] < 0 ? 0 : branchBend[joint] * values[3 * branch[joint] + axis];
      bends[3 * joint + axis] += ownBend[joint] * values[own + 3 * joint + axis] + shared;
    }
}

/** The Walsh-Hadamard transform. */
function unmixWinds(values: Float32Array, windsMS: Float32Array): void {
  for (let i = 0; i < WIND_VALUES; i++) windsMS[i] = values[i] / Math.sqrt(ZONES);
  for (let step = 1; step < ZONES; step *= 2)
    for (let i = 0; i < WIND_VALUES; i++) {
      if (Math.floor(i / 3) & step) continue;
      const other = windsMS[i + 3 * step];
      windsMS[i + 3 * step] = windsMS[i] - other;
      windsMS[i] += other;
    }
}

/** A track of one layout, and its two ends as poses: each zone's wind, and then bends. */
class WoodTrack {
  readonly track: Track;
  readonly length: number;
  readonly #levelValues: readonly number[];
  #from: Float32Array;
  #to: Float32Array;

  constructor(
    readonly shapes: Shapes,
    readonly layout: Layout,
  ) {
    const { tier, levels } = layout;
    this.#levelValues = Array.from({ length: levels }, (_, level) => levelValues(shapes.model, level));
    const jointValues = this.#levelValues.reduce((sum, count) => sum + count, 0);
    this.track = new Track(WIND_VALUES, shapes.wholeCount(tier), shapes.localCount(tier), jointValues);
    this.length = WIND_VALUES + 3 * Math.max(shapes.jointCount(tier), shapes.model.joints.inLevels[levels]);
    [this.#from, this.#to] = [new Float32Array(this.length), new Float32Array(this.length)];
  }

  readKey(bits: BitReader, tick: number): void {
    this.track.readKey(bits, tick);
    this.#expand(this.track.start, this.#from);
    this.#expand(this.track.end, this.#to);
  }

  readAdvance(bits: BitReader, tick: number): void {
    this.track.readAdvance(bits, tick);
    [this.#from, this.#to] = [this.#to, this.#from];
    this.#expand(this.track.end, this.#to);
  }

  /** Adds `weight` times its pose, with the levels above the trunk faded as `detail` says. */
  addPose(tick: number, detail: number, weight: number, out: Float32Array): void {
    const { inLevels } = this.shapes.model.joints;
    const from = this.#from;
    const to = this.#to;
    const share = this.track.share(tick);
    for (let level = 0, i = 0; i < this.length; level++) {
      const fade = level ? clamp(detail - (this.layout.tier >= TIER_FIRST_SET ? 1 : level), 0, 1) : 1;
      const ofFrom = weight * fade * (1 - share);
      const ofTo = weight * fade * share;
      const end = Math.min(WIND_VALUES + 3 * inLevels[level + 1], this.length);
      for (; i < end; i++) out[i] += ofFrom * from[i] + ofTo * to[i];
    }
  }

  #expand(tick: number, pose: Float32Array): void {
    const { shapes, layout } = this;
    const values = this.track.at(tick);
    const bends = pose.subarray(WIND_VALUES).fill(0);
    unmixWinds(values, pose);
    shapes.expand(layout.tier, values.subarray(WIND_VALUES), bends);
    let first = WIND_VALUES + shapes.wholeCount(layout.tier) + shapes.localCount(layout.tier);
    this.#levelValues.forEach((count, level) => {
      addLevel(shapes.model, level, values.subarray(first, (first += count)), bends);
    });
  }
}

export class Wood {
  #track: WoodTrack;
  #next: { readonly layout: Layout; readonly eases: boolean } | undefined;
  /** The difference from the track before, as of the tick before the key. */
  #easing: { readonly pose: Float32Array; readonly tick: number } | undefined;
  #drawnDetail = 0;

  constructor(readonly shapes: Shapes) {
    this.#track = new WoodTrack(shapes, { tier: 0, levels: 0 });
  }

  /** The next key is of another track. */
  expect(layout: Layout, eases: boolean): void {
    this.#next = { layout, eases };
  }

  /** Reads the next span if it is due, and returns the zones' winds and the bends. */
  follow(bits: BitReader, tick: number, detail: number): { windsMS: Float32Array; bends: Float32Array } {
    if (this.#next ?? this.#track.track.end < tick) {
      const isKey = bits.bit();
      bits.require(isKey === 1 || !this.#next);
      if (isKey) this.#readKey(bits, tick, detail);
      else this.#track.readAdvance(bits, tick);
    }
    bits.require(this.#track.track.start < tick);
    const pose = this.#draw(tick, (this.#drawnDetail = detail), 0);
    return {
      windsMS: pose.subarray(0, WIND_VALUES),
      bends: pose.subarray(WIND_VALUES, detail ? undefined : 0),
    };
  }

  #draw(tick: number, detail: number, leastLength: number): Float32Array {
    const left = this.#easing ? 1 - (tick - this.#easing.tick) / EASE_TICKS : 0;
    if (left <= 0) this.#easing = undefined;
    const easing = this.#easing?.pose;
    const pose = new Float32Array(Math.max(this.#track.length, easing?.length ?? 0, leastLength));
    if (easing) for (let i = 0; i < easing.length; i++) pose[i] = left * easing[i];
    this.#track.addPose(tick, detail, 1, pose);
    return pose;
  }

  #readKey(bits: BitReader, tick: number, detail: number): void {
    const last = this.#track;
    const next = this.#next ? new WoodTrack(this.shapes, this.#next.layout) : last;
    const haveTrunks = last.length > WIND_VALUES && next.length > WIND_VALUES;
    const eases =
      (this.#next?.eases ?? true) && haveTrunks && last.track.start < tick && last.track.end >= tick - 1;
    const pose = eases ? this.#draw(tick - 1, this.#drawnDetail, next.length) : undefined;
    next.readKey(bits, tick);
    if (pose) next.addPose(tick - 1, detail, -1, pose);
    this.#easing = pose && { pose, tick: tick - 1 };
    [this.#track, this.#next] = [next, undefined];
  }
}
