// Broken wood and shed leaves. The reference is proto/pose/piece.h.
import type { Frame, Model, Piece, Transform } from "../types.js";
import { clamp, mixTransforms, rotate } from "./algebra.js";
import type { Floats } from "./algebra.js";
import { ROTATION_OFFSET, TRANSFORM_FLOATS } from "./joints.js";

/** For each joint, the index of the piece of its nearest severed ancestor or itself, or -1 if it stands. */
export function findOwners({ joints }: Model, pieces: readonly Piece[]): Int32Array {
  const owners = new Int32Array(joints.count).fill(-1);
  pieces.forEach(({ joint }, index) => (owners[joint] = index));
  for (let joint = 0; joint < joints.count; joint++)
    if (owners[joint] < 0 && joints.parent[joint] >= 0) owners[joint] = owners[joints.parent[joint]];
  return owners;
}

/** Autumn takes only leaves that flutter, and not needles. */
export function shedShareOf(model: Model, ownShare: number, autumnShare: number): number {
  return model.flutterRad > 0 ? Math.max(ownShare, autumnShare) : ownShare;
}

export function leafIsShed(leaf: number, shedShare: number): boolean {
  return (Math.imul(leaf, 2654435769) >>> 8) / 2 ** 24 < shedShare;
}

/** Where a piece is at `tick`. `frames` begin with the last that is not after it. */
export function piecePose(frames: readonly Frame[], tick: number, tree: bigint, piece: Piece): Transform {
  const poseIn = (frame: Frame | undefined) => frame?.falling.get(tree)?.get(piece.joint);
  const [before, after] = [poseIn(frames.at(0)), poseIn(frames.at(1))];
  if (before && after)
    return mixTransforms(
      before,
      after,
      clamp((tick - frames[0].tick) / (frames[1].tick - frames[0].tick), 0, 1),
    );
  // One that broke after this tick waits where it began.
  return before ?? (piece.state === "falling" ? poseIn(frames.find(poseIn)) : undefined) ?? piece.pose;
}

/** Overwrites the transforms of the joints that belong to pieces. */
export function placePieces(
  model: Model,
  scale: number,
  pieces: readonly Piece[],
  owners: Int32Array,
  out: Floats,
): void {
  const { baseM } = model.joints;
  owners.forEach((owner, joint) => {
    if (owner < 0) return;
    const { positionM, rotation } = pieces[owner].pose;
    const [i, o] = [3 * joint, TRANSFORM_FLOATS * joint];
    rotate(out, o, rotation, 0, scale * baseM[i], scale * baseM[i + 1], scale * baseM[i + 2]);
    for (let axis = 0; axis < 3; axis++) out[o + axis] += positionM[axis];
    out.set(rotation, o + ROTATION_OFFSET);
  });
}
