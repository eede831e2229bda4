import { ZONES } from "../types.js";
import type { Damage, Frame, Model, Piece, Transform, Tree, WindGrid } from "../types.js";
import { rotate } from "./algebra.js";
import type { Floats } from "./algebra.js";
import { shiftNodes, skinSurface } from "./cage.js";
import {
  TRANSFORM_FLOATS,
  addBends,
  chainJoints,
  placeNodes,
  resolveWinds,
  ride,
  shedWind,
} from "./joints.js";
import { HINGE_FLOATS, addStreamedHinges, poseLeaves } from "./leaves.js";
import { findOwners, leafIsShed, piecePose, placePieces, placeSpans, shedShareOf } from "./pieces.js";
import type { PosedSpan } from "./pieces.js";
import { sampleGrids } from "./wind_grid.js";

/** A tree as drawn, in the world. A transform is 8 numbers: x, y, z, a spare, and a quaternion. */
export interface Pose {
  readonly model: Model;
  /** How many levels are simulated. The rest lean, and may move in the model's shapes. */
  readonly detail: number;
  /** The transform of each joint's base. */
  readonly joints: Float64Array;
  /** The far end of each segment: 3 numbers each. */
  readonly tipsM: () => Float64Array;
  /** The transform of each leaf's stalk. */
  leaves(): Float64Array;
  /** Each vertex of a soft plant's surface: 3 numbers each. Empty for a tree. */
  surfaceM(): Float64Array;
  /** What has been broken off, each with its pose at this tick. `joints` has them there too. */
  readonly pieces: readonly Piece[];
  /** For each joint, the index of the piece that has its tip, or -1 if it stands. */
  readonly owners: Int32Array;
  /** The parts of segments that have been cut between their ends, such as a stump. Draw these in their place. */
  readonly spans: readonly PosedSpan[];
  /** False for wood that has been cleared away. */
  hasJoint(joint: number): boolean;
  /** False for a leaf that has been shed, or cleared away. */
  hasLeaf(leaf: number): boolean;
}

interface Side {
  readonly frame: Frame | undefined;
  readonly share: number;
}

/** From the last frame that is not after `tick`, or else from the first. */
function framesFrom(frames: readonly Frame[], tick: number): readonly Frame[] {
  let index = frames.length - 1;
  while (index > 0 && frames[index].tick > tick) index--;
  return frames.slice(index);
}

/** The frames on either side of `tick`, or the nearest alone. */
function sidesAt(frames: readonly Frame[], tick: number): Side[] {
  const [before, after] = [frames.at(0), frames.at(1)];
  if (!before || !after || tick <= before.tick) return [{ frame: before, share: 1 }];
  const share = (tick - before.tick) / (after.tick - before.tick);
  return [
    { frame: before, share: 1 - share },
    { frame: after, share },
  ];
}

/** The forest at one fractional tick. */
export class Moment {
  readonly #frames: readonly Frame[];
  readonly #sides: readonly Side[];
  readonly #gridMS = new Float64Array(3);
  readonly #zonesMS = new Float64Array(3 * ZONES);

  constructor(
    frames: readonly Frame[],
    readonly grids: readonly WindGrid[],
    readonly tick: number,
    readonly timeS: number,
  ) {
    this.#frames = framesFrom(frames, tick);
    this.#sides = sidesAt(this.#frames, tick);
  }

  piecePose(tree: Tree, piece: Piece): Transform {
    return piecePose(this.#frames, this.tick, tree.id, piece);
  }

  /** Of what stands, with autumn counted. */
  shedShare(model: Model, damage: Damage | undefined): number {
    return shedShareOf(model, damage?.shedShare ?? 0, this.#frames.at(-1)?.autumnShare ?? 0);
  }

  /** The ids of the trees that have a record, some of them twice. */
  *streamed(): Iterable<bigint> {
    for (const { frame } of this.#sides) yield* frame?.records.keys() ?? [];
  }

  hasHinges(tree: Tree): boolean {
    return this.#sides.some(({ frame }) => frame?.records.get(tree.id)?.limbs.length);
  }

  detail(tree: Tree): number {
    let detail = 0;
    for (const { frame, share } of this.#sides) detail += share * (frame?.records.get(tree.id)?.detail ?? 0);
    return detail;
  }

  /** How many levels have streamed bends. Shapes bend pruned levels too, so it may be more than the detail. */
  bentLevels({ joints: { inLevels } }: Model, tree: Tree): number {
    let floats = 0;
    for (const { frame } of this.#sides)
      floats = Math.max(floats, frame?.records.get(tree.id)?.bends.length ?? 0);
    return inLevels.findIndex((count) => 3 * count >= floats);
  }

  /** Writes the bends of the first `count` joints, and the zones' winds in the model's frame. */
  resolve(model: Model, tree: Tree, shedShare: number, count: number, bends: Floats, windsMS: Floats): void {
    bends.fill(0, 0, 3 * count);
    windsMS.fill(0);
    for (const { frame, share } of this.#sides) {
      const record = frame?.records.get(tree.id);
      sampleGrids(this.grids, frame?.tick ?? 0, tree.positionM[0], tree.positionM[2], this.#gridMS);
      shedWind(model, tree, shedShare, this.#gridMS);
      resolveWinds(model, tree, record, this.#gridMS, this.#zonesMS);
      addBends(model, record, this.#zonesMS, count, share, bends);
      for (let i = 0; i < 3 * ZONES; i++) windsMS[i] += share * this.#zonesMS[i];
    }
  }

  /** Adds each leaf's streamed hinge to `out`. */
  addHinges(model: Model, tree: Tree, out: Floats): void {
    for (const { frame, share } of this.#sides)
      addStreamedHinges(model, frame?.records.get(tree.id), share, out);
  }

  pose(model: Model, tree: Tree, damage: Damage | undefined): Pose {
    const { count, tipM } = model.joints;
    const bends = new Float64Array(3 * count);
    const windsMS = new Float64Array(3 * ZONES);
    const joints = new Float64Array(TRANSFORM_FLOATS * count);
    const shedShare = this.shedShare(model, damage);
    this.resolve(model, tree, shedShare, count, bends, windsMS);
    if (model.cage) shiftNodes(model.cage, count, bends);
    if (model.cage) placeNodes(model, tree, bends, joints);
    else chainJoints(model, tree, bends, count, joints);
    const pieces = damage?.pieces.map((piece) => ({ ...piece, pose: this.piecePose(tree, piece) })) ?? [];
    const owners = findOwners(model, pieces, damage?.spans ?? []);
    const spans = placeSpans(model, tree.scale, pieces, damage?.spans ?? [], joints);
    placePieces(model, tree.scale, pieces, owners, joints);
    const pieceOf = (joint: number) => (owners[joint] < 0 ? undefined : pieces[owners[joint]]);
    for (let i = 0; i < 3 * ZONES; i += 3)
      rotate(windsMS, i, tree.rotation, 0, windsMS[i], windsMS[i + 1], windsMS[i + 2]);
    return {
      model,
      joints,
      detail: this.detail(tree),
      pieces,
      owners,
      spans,
      hasJoint: (joint) => pieceOf(joint)?.state !== "gone",
      hasLeaf: (leaf) => {
        const piece = pieceOf(model.leaves.joint[leaf]);
        return piece?.state !== "gone" && !leafIsShed(leaf, piece?.shedShare ?? shedShare);
      },
      surfaceM: () => (model.cage ? skinSurface(model.cage, tree, bends) : new Float64Array()),
      tipsM: () => {
        const tipsM = new Float64Array(3 * count);
        for (let i = 0; i < count; i++) ride(model, tree.scale, joints, i, tipM, 3 * i, tipsM, 3 * i);
        return tipsM;
      },
      leaves: () => {
        const streamed = new Float64Array(HINGE_FLOATS * model.leaves.count);
        this.addHinges(model, tree, streamed);
        // On a piece, a hinge of nothing replaces the whole particle.
        model.leaves.joint.forEach((joint, leaf) => {
          if (owners[joint] >= 0) streamed.set([0, 0, 1, 1], HINGE_FLOATS * leaf);
        });
        return poseLeaves(model, tree.scale, joints, windsMS, streamed, this.timeS);
      },
    };
  }
}
