// Vectors and tables for coded models and tiles. The reference is proto/wire/coded_geometry.h.
import type { Vec3 } from "../types.js";
import type { RangeDecoder } from "./range_decoder.js";

export const ZERO: Vec3 = [0, 0, 0];

export const addScaled = (a: Vec3, b: Vec3, factor: number): Vec3 => [
  a[0] + b[0] * factor,
  a[1] + b[1] * factor,
  a[2] + b[2] * factor,
];
export const scaled = (v: Vec3, factor: number): Vec3 => addScaled(ZERO, v, factor);
export const dot = (a: Vec3, b: Vec3): number => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const length = (v: Vec3): number => Math.sqrt(dot(v, v));
export const cross = (a: Vec3, b: Vec3): Vec3 => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

export type Axes = readonly [along: Vec3, side: Vec3, over: Vec3];

export function axesAlong(v: Vec3): Axes {
  const level = Math.sqrt(v[0] * v[0] + v[2] * v[2]);
  const isUpright = !(level > 1e-6 * length(v));
  const along: Vec3 = isUpright ? [0, v[1] < 0 ? -1 : 1, 0] : scaled(v, 1 / length(v));
  const side: Vec3 = isUpright ? [1, 0, 0] : [v[2] / level, 0, -v[0] / level];
  return [along, side, cross(along, side)];
}

export function readSteps(coded: RangeDecoder, name: string, which: boolean): Vec3 {
  const first = which ? 3 : 0;
  return [coded.integer(name, first), coded.integer(name, first + 1), coded.integer(name, first + 2)];
}

export function moved(from: Vec3, axes: Axes, steps: Vec3, step: number): Vec3 {
  return axes.reduce((point, axis, i) => addScaled(point, axis, step * steps[i]), from);
}

/** A joint's segment, as its leaves are predicted from it. */
export interface Segment {
  readonly level: number;
  readonly baseM: Vec3;
  readonly tipM: Vec3;
  /** From one to the other, in whole steps. */
  readonly steps: Vec3;
}

/** A table being filled, in the layout that an exact message has. */
export class Words {
  readonly bytes: Uint8Array;
  readonly integers: Int32Array;
  readonly floats: Float32Array;

  constructor(count: number) {
    this.bytes = new Uint8Array(4 * count);
    this.integers = new Int32Array(this.bytes.buffer);
    this.floats = new Float32Array(this.bytes.buffer);
  }
}
