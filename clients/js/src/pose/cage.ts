// A soft plant's nodes and surface. The reference is proto/pose/cage.c.
import { ZONES } from "../types.js";
import type { Cage, Model, Placement, Ties } from "../types.js";
import { rotate } from "./algebra.js";
import type { Floats, Numbers } from "./algebra.js";

/** Adds `weight` times the lean of the nodes from `first` up to `end`, in winds of the model's frame. */
export function addNodeLeans(
  model: Model,
  cage: Cage,
  windsMS: Numbers,
  first: number,
  end: number,
  weight: number,
  bends: Floats,
): void {
  let [x, y, z] = [0, 0, 0];
  for (let i = 0; i < 3 * ZONES; i += 3) {
    x += windsMS[i] / ZONES;
    y += windsMS[i + 1] / ZONES;
    z += windsMS[i + 2] / ZONES;
  }
  const speedSquared = x * x + y * y + z * z;
  const gainSquared = speedSquared / (1 + speedSquared / model.streamlineMS ** 2);
  const gain = weight * Math.sqrt(gainSquared / (1 + (gainSquared * speedSquared) / cage.yieldLoad ** 2));
  const { lean } = cage;
  for (let joint = first; joint < end; joint++)
    for (let axis = 0, i = 9 * joint; axis < 3; axis++, i++)
      bends[3 * joint + axis] += gain * (x * lean[i] + y * lean[i + 3] + z * lean[i + 6]);
}

/** Adds to each point of `out`, in turn, what the joints that it is tied to carry it by. */
function carry({ joints, weights }: Ties, count: number, shiftsM: Numbers, out: Floats): void {
  for (let i = 0; i < 4 * count; i++) {
    const weight = weights[i];
    if (weight === 0) continue;
    const to = 3 * (i >> 2);
    const from = 3 * joints[i];
    out[to] += weight * shiftsM[from];
    out[to + 1] += weight * shiftsM[from + 1];
    out[to + 2] += weight * shiftsM[from + 2];
  }
}

/** Turns the first `count` bends, in place, into how far each node is from its rest. */
export function shiftNodes(cage: Cage, count: number, bends: Floats): void {
  carry(cage.coarser, count, bends, bends);
}

/** Writes to `out[o]` where a point of the model's frame is in the world. */
export function placePoint(
  { positionM, rotation, scale }: Placement,
  x: number,
  y: number,
  z: number,
  out: Floats,
  o: number,
): void {
  rotate(out, o, rotation, 0, scale * x, scale * y, scale * z);
  for (let axis = 0; axis < 3; axis++) out[o + axis] += positionM[axis];
}

/** Every vertex in the world, given every node's shift. */
export function skinSurface(cage: Cage, place: Placement, shiftsM: Numbers): Float64Array {
  const out = Float64Array.from(cage.verticesM);
  carry(cage.vertexTies, out.length / 3, shiftsM, out);
  for (let i = 0; i < out.length; i += 3) placePoint(place, out[i], out[i + 1], out[i + 2], out, i);
  return out;
}
