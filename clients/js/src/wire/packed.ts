// A frame's contents in the packed encoding, as docs/packed.md states it.
import { malformed } from "../error.js";
import { jointsInLevels } from "../pose/joints.js";
import { ZONES } from "../types.js";
import type { Model, TreeRecord, WindGrid } from "../types.js";
import { BitReader } from "./bits.js";
import type { FrameContents } from "./read_frame.js";
import { Track } from "./track.js";

const [STOP, DROP, ADD] = [0, 1, 2];

function branchCount({ joints }: Model, level: number): number {
  const branches = joints.branch.subarray(joints.inLevels[level], joints.inLevels[level + 1]);
  return branches.reduce((most, branch) => Math.max(most, branch + 1), 0);
}

/** The tracks of one streamed tree. */
class PackedTree {
  #detail = 0;
  #levels: Track[] = [];
  #limbs = new Map<number, { weight: number; track: Track }>();
  readonly #winds = new Track(3 * ZONES);

  constructor(
    readonly id: bigint,
    readonly model: Model,
  ) {}

  readShape(bits: BitReader): this {
    const { joints, limbs } = this.model;
    const { inLevels } = joints;
    this.#detail = bits.unsigned(10) / 64;
    this.#levels = Array.from(
      { length: Math.min(Math.ceil(this.#detail), inLevels.length - 1) },
      (_, i) =>
        this.#levels.at(i) ?? new Track(3 * (branchCount(this.model, i) + inLevels[i + 1] - inLevels[i])),
    );
    const before = this.#limbs;
    this.#limbs = new Map();
    for (let left = bits.golomb(0), limb = -1; left > 0; left--) {
      limb += 1 + bits.golomb(0);
      if (limb >= limbs.length) throw malformed(`the record of tree ${this.id} does not fit its model`);
      const track = before.get(limb)?.track ?? new Track(2 * limbs[limb].leafCount);
      this.#limbs.set(limb, { weight: bits.unsigned(5) / 31, track });
    }
    return this;
  }

  readRecord(bits: BitReader, tick: number): TreeRecord {
    const windsMS = this.#winds.follow(bits, tick);
    const bends = new Float32Array(3 * jointsInLevels(this.model, this.#detail));
    this.#levels.forEach((track, level) => this.#spread(track.follow(bits, tick), level, bends));
    const limbs = Array.from(this.#limbs, ([limb, { weight, track }]) => {
      return { limb, weight, hinges: track.follow(bits, tick) };
    });
    return { detail: this.#detail, windsMS, bends, limbs, isResidual: true };
  }

  /** A level's values are a vector for each branch, then one for each joint. */
  #spread(values: Float32Array, level: number, bends: Float32Array): void {
    const { inLevels, branch, branchBend, ownBend } = this.model.joints;
    const own = values.length - 3 * inLevels[level + 1];
    for (let joint = inLevels[level]; joint < inLevels[level + 1]; joint++)
      for (let axis = 0; axis < 3; axis++) {
        const shared = branch[joint] < 0 ? 0 : branchBend[joint] * values[3 * branch[joint] + axis];
        bends[3 * joint + axis] = ownBend[joint] * values[own + 3 * joint + axis] + shared;
      }
  }
}

/** Must be given every frame of a connection, in order. */
export class PackedReader {
  #trees: PackedTree[] = [];
  #grid: { layout: Omit<WindGrid, "tick" | "windsMS">; track: Track } | undefined;

  constructor(readonly modelOf: (tree: bigint) => Model | undefined) {}

  read(bytes: Uint8Array, tick: number): FrameContents {
    const bits = new BitReader(bytes);
    if (bits.bit()) [this.#trees, this.#grid] = [[], undefined];
    const grids = bits.bit() ? this.#readGrids(bits, tick) : [];
    this.#trees = this.#readList(bits);
    return { grids, records: new Map(this.#trees.map((tree) => [tree.id, tree.readRecord(bits, tick)])) };
  }

  #readGrids(bits: BitReader, tick: number): WindGrid[] {
    const isKey = bits.bit();
    if (isKey) {
      const [xM, zM, cellM] = [bits.float(), bits.float(), bits.float()];
      const [columns, rows] = [bits.unsigned(10), bits.unsigned(10)];
      if (cellM <= 0 || columns < 2 || rows < 2) throw malformed("a wind grid has no cells");
      this.#grid = { layout: { xM, zM, cellM, columns, rows }, track: new Track(2 * columns * rows) };
    }
    if (!this.#grid) throw malformed("a packed frame advances a grid that has had no key");
    const { layout, track } = this.#grid;
    if (isKey) track.readKey(bits, tick);
    else track.readAdvance(bits);
    const ticks = isKey ? [track.start, track.end] : [track.end];
    return ticks.map((at) => ({ ...layout, tick: at, windsMS: track.at(at) }));
  }

  #readList(bits: BitReader): PackedTree[] {
    const trees: PackedTree[] = [];
    let cursor = 0;
    const next = () => {
      if (cursor === this.#trees.length) throw malformed("a packed frame runs past the last frame's trees");
      return this.#trees[cursor++];
    };
    for (;;) {
      for (let copies = bits.golomb(2); copies > 0; copies--) trees.push(next());
      const action = bits.unsigned(2);
      if (action === STOP) return trees;
      if (action === DROP) next();
      else trees.push((action === ADD ? this.#readNewTree(bits) : next()).readShape(bits));
    }
  }

  #readNewTree(bits: BitReader): PackedTree {
    const id = BigInt(bits.unsigned(32)) | (BigInt(bits.bit() && bits.unsigned(32)) << 32n);
    const model = this.modelOf(id);
    if (!model) throw malformed(`tree ${id} has a record before its tile or model`);
    return new PackedTree(id, model);
  }
}
