// From what is streamed to where each joint is. The reference is proto/pose/pose.c.
import { ZONES } from "../types.js";
import type { Model, Placement, Tree, TreeRecord } from "../types.js";
import { clamp, mix, rotate } from "./algebra.js";
import type { Floats, Numbers } from "./algebra.js";
import { addNodeLeans, placePoint } from "./cage.js";

/** A transform is a position, a spare number and a quaternion: two texels of a float texture. */
export const TRANSFORM_FLOATS = 8;
export const ROTATION_OFFSET = 4;

export const AT_ORIGIN: Placement = { positionM: [0, 0, 0], rotation: [0, 0, 0, 1], scale: 1 };

export function jointsInLevels(model: Model, levels: number): number {
  const { inLevels } = model.joints;
  return inLevels[clamp(Math.ceil(levels), 0, inLevels.length - 1)];
}

/** Lessens the grid's wind at a tree, so that it leans as it would without the leaves that it has shed. */
export function shedWind(model: Model, tree: Tree, shedShare: number, gridMS: Floats): void {
  if (shedShare <= 0) return;
  const exposure = (tree.exposure * model.zoneExposure.reduce((sum, zone) => sum + zone)) / ZONES;
  const streamlining = (gridMS[0] ** 2 + gridMS[2] ** 2) * (exposure / model.streamlineMS) ** 2;
  const squared = (1 - shedShare * model.leafDragShare) ** 2 / (1 + streamlining);
  const half = 0.5 * squared * streamlining;
  const share = Math.sqrt(half + Math.sqrt(half * half + squared));
  for (let axis = 0; axis < 3; axis++) gridMS[axis] *= share;
}

/** Each zone's wind in the model's frame. `gridMS` is the wind grid's at the tree. */
export function resolveWinds(
  model: Model,
  tree: Tree,
  record: TreeRecord | undefined,
  gridMS: Numbers,
  outMS: Floats,
): void {
  const [x, y, z, w] = tree.rotation;
  const inverse = [-x, -y, -z, w];
  for (let zone = 0; zone < ZONES; zone++) {
    const i = 3 * zone;
    for (let axis = 0; axis < 3; axis++) {
      const leaningMS = gridMS[axis] * model.zoneExposure[zone] * tree.exposure;
      outMS[i + axis] = record
        ? mix(leaningMS, record.windsMS[i + axis], Math.min(record.detail, 1))
        : leaningMS;
    }
    rotate(outMS, i, inverse, 0, outMS[i], outMS[i + 1], outMS[i + 2]);
  }
}

function addLeans(model: Model, windsMS: Numbers, first: number, end: number, weight: number, bends: Floats) {
  if (model.cage) {
    addNodeLeans(model, model.cage, windsMS, first, end, weight, bends);
    return;
  }
  const { lean, sweep, zone } = model.joints;
  const loadOverWind: number[] = [];
  for (let w = 0; w < 3 * ZONES; w += 3) {
    const speedSquared = windsMS[w] ** 2 + windsMS[w + 1] ** 2 + windsMS[w + 2] ** 2;
    loadOverWind.push(Math.sqrt(speedSquared / (1 + speedSquared / model.streamlineMS ** 2)));
  }
  for (let joint = first; joint < end; joint++) {
    const i = 3 * joint;
    const w = 3 * zone[joint];
    const load = loadOverWind[zone[joint]];
    const lx = load * windsMS[w];
    const ly = load * windsMS[w + 1];
    const lz = load * windsMS[w + 2];
    // A segment that has been swept downwind meets the load at a finer angle.
    const trailing = 1 + Math.max(sweep[i] * lx + sweep[i + 1] * ly + sweep[i + 2] * lz, 0) / 2;
    // The protocol's formulas, with `swept` and `linear` kept as fractions to save divisions.
    const sx = sweep[i + 1] * lz - sweep[i + 2] * ly;
    const sy = sweep[i + 2] * lx - sweep[i] * lz;
    const sz = sweep[i] * ly - sweep[i + 1] * lx;
    const divisorSquared = trailing * trailing + sx * sx + sy * sy + sz * sz;
    const fx = trailing * lx - sy * lz + sz * ly;
    const fy = trailing * ly - sz * lx + sx * lz;
    const fz = trailing * lz - sx * ly + sy * lx;
    const x = lean[i + 1] * fz - lean[i + 2] * fy;
    const y = lean[i + 2] * fx - lean[i] * fz;
    const z = lean[i] * fy - lean[i + 1] * fx;
    const eased =
      (2 * weight) / (Math.sqrt(divisorSquared) + Math.sqrt(divisorSquared + 4 * (x * x + y * y + z * z)));
    bends[i] += eased * x;
    bends[i + 1] += eased * y;
    bends[i + 2] += eased * z;
  }
}

/** Adds `weight` times one frame's bends, streamed or leaning, for the first `count` joints. */
export function addBends(
  model: Model,
  record: TreeRecord | undefined,
  windsMS: Numbers,
  count: number,
  weight: number,
  bends: Floats,
): void {
  const detail = Math.min(record?.detail ?? 0, record?.isResidual ? 1 : Infinity);
  const whole = Math.min(jointsInLevels(model, Math.floor(detail)), count);
  const partial = Math.min(jointsInLevels(model, detail), count);
  const share = detail % 1;
  if (record) {
    const streamed = record.bends;
    const end = Math.min(streamed.length, 3 * count);
    for (let i = 0; i < 3 * whole; i++) bends[i] += weight * streamed[i];
    for (let i = 3 * whole; i < 3 * partial; i++) bends[i] += weight * share * streamed[i];
    for (let i = 3 * partial; i < end; i++) bends[i] += weight * streamed[i];
  }
  if (whole < partial) addLeans(model, windsMS, whole, partial, weight * (1 - share), bends);
  if (partial < count) addLeans(model, windsMS, partial, count, weight, bends);
}

/** Writes to `out[o]` where the model's point `pointsM[p]` is drawn if it rides on `joint`. */
export function ride(
  model: Model,
  scale: number,
  joints: Numbers,
  joint: number,
  pointsM: Numbers,
  p: number,
  out: Floats,
  o: number,
): void {
  const { baseM } = model.joints;
  const at = TRANSFORM_FLOATS * joint;
  const x = scale * (pointsM[p] - baseM[3 * joint]);
  const y = scale * (pointsM[p + 1] - baseM[3 * joint + 1]);
  const z = scale * (pointsM[p + 2] - baseM[3 * joint + 2]);
  rotate(out, o, joints, at + ROTATION_OFFSET, x, y, z);
  out[o] += joints[at];
  out[o + 1] += joints[at + 1];
  out[o + 2] += joints[at + 2];
}

/** Writes the transforms of a soft plant's nodes, which never turn. */
export function placeNodes(
  { joints: { count, baseM } }: Model,
  place: Placement,
  shiftsM: Numbers,
  out: Floats,
) {
  for (let joint = 0, i = 0; joint < count; joint++, i += 3) {
    const o = TRANSFORM_FLOATS * joint;
    placePoint(
      place,
      baseM[i] + shiftsM[i],
      baseM[i + 1] + shiftsM[i + 1],
      baseM[i + 2] + shiftsM[i + 2],
      out,
      o,
    );
    out.set(place.rotation, o + ROTATION_OFFSET);
  }
}

/** Writes the transforms of the first `count` joints. It is `ride` and `turn` written out, which is several times quicker. */
export function chainJoints(model: Model, place: Placement, bends: Numbers, count: number, out: Floats) {
  const { parent, baseM } = model.joints;
  const { scale, positionM, rotation } = place;
  for (let joint = 0; joint < count; joint++) {
    const i = 3 * joint;
    const o = TRANSFORM_FLOATS * joint;
    const up = parent[joint];
    // A root rides on the ground, whose transform waits in the root's own place.
    if (up < 0) out.set([...positionM, 0, ...rotation], o);
    const p = up < 0 ? o : TRANSFORM_FLOATS * up;
    const x = scale * (baseM[i] - (up < 0 ? 0 : baseM[3 * up]));
    const y = scale * (baseM[i + 1] - (up < 0 ? 0 : baseM[3 * up + 1]));
    const z = scale * (baseM[i + 2] - (up < 0 ? 0 : baseM[3 * up + 2]));
    const qx = out[p + 4];
    const qy = out[p + 5];
    const qz = out[p + 6];
    const qw = out[p + 7];
    const tx = 2 * (qy * z - qz * y);
    const ty = 2 * (qz * x - qx * z);
    const tz = 2 * (qx * y - qy * x);
    out[o] = out[p] + x + qw * tx + qy * tz - qz * ty;
    out[o + 1] = out[p + 1] + y + qw * ty + qz * tx - qx * tz;
    out[o + 2] = out[p + 2] + z + qw * tz + qx * ty - qy * tx;
    const bx = bends[i];
    const by = bends[i + 1];
    const bz = bends[i + 2];
    const unit = 1 / Math.sqrt(4 + bx * bx + by * by + bz * bz);
    out[o + 4] = unit * (qw * bx + 2 * qx + qy * bz - qz * by);
    out[o + 5] = unit * (qw * by - qx * bz + 2 * qy + qz * bx);
    out[o + 6] = unit * (qw * bz + qx * by - qy * bx + 2 * qz);
    out[o + 7] = unit * (2 * qw - qx * bx - qy * by - qz * bz);
  }
}
