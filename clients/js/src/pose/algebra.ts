// Vectors and quaternions inside flat arrays, so that posing allocates nothing.
import type { Transform } from "../types.js";

export type Numbers = ArrayLike<number>;
export type Floats = Float32Array | Float64Array;

export function clamp(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}

export function mix(a: number, b: number, share: number): number {
  return a + (b - a) * share;
}

/** Turns the short way round. */
export function mixTransforms(from: Transform, to: Transform, share: number): Transform {
  const sign = from.rotation.reduce((dot, value, i) => dot + value * to.rotation[i], 0) < 0 ? -1 : 1;
  const [x, y, z, w] = from.rotation.map((value, i) => mix(value, sign * to.rotation[i], share));
  const [xM, yM, zM] = from.positionM.map((valueM, i) => mix(valueM, to.positionM[i], share));
  const length = Math.hypot(x, y, z, w) || 1;
  return { positionM: [xM, yM, zM], rotation: [x / length, y / length, z / length, w / length] };
}

/** Rotates (x, y, z) by the quaternion at `q[i]`, into `out[o]`. */
export function rotate(out: Floats, o: number, q: Numbers, i: number, x: number, y: number, z: number): void {
  const tx = 2 * (q[i + 1] * z - q[i + 2] * y);
  const ty = 2 * (q[i + 2] * x - q[i] * z);
  const tz = 2 * (q[i] * y - q[i + 1] * x);
  out[o] = x + q[i + 3] * tx + q[i + 1] * tz - q[i + 2] * ty;
  out[o + 1] = y + q[i + 3] * ty + q[i + 2] * tx - q[i] * tz;
  out[o + 2] = z + q[i + 3] * tz + q[i] * ty - q[i + 1] * tx;
}

/** The product of `p[i]` and (x, y, z, w), which applies the latter first. `out` may be `p`. */
export function compose(
  out: Floats,
  o: number,
  p: Numbers,
  i: number,
  x: number,
  y: number,
  z: number,
  w: number,
): void {
  const px = p[i];
  const py = p[i + 1];
  const pz = p[i + 2];
  const pw = p[i + 3];
  out[o] = pw * x + px * w + py * z - pz * y;
  out[o + 1] = pw * y - px * z + py * w + pz * x;
  out[o + 2] = pw * z + px * y - py * x + pz * w;
  out[o + 3] = pw * w - px * x - py * y - pz * z;
}

/** The rotation `p[i]`, then the bend (x, y, z) within its frame. */
export function turn(out: Floats, o: number, p: Numbers, i: number, x: number, y: number, z: number): void {
  const unit = 1 / Math.sqrt(4 + x * x + y * y + z * z);
  compose(out, o, p, i, x * unit, y * unit, z * unit, 2 * unit);
}

/** Interpolates a grid, level beyond its edges. `x` and `z` count cells from the first node. */
export function bilinear(values: Numbers, columns: number, rows: number, x: number, z: number): number {
  const column = Math.floor(clamp(x, 0, columns - 2));
  const row = Math.floor(clamp(z, 0, rows - 2));
  const across = clamp(x - column, 0, 1);
  const near = row * columns + column;
  const far = near + columns;
  return mix(
    mix(values[near], values[near + 1], across),
    mix(values[far], values[far + 1], across),
    clamp(z - row, 0, 1),
  );
}
