// A frame's contents in the compact encoding, as docs/compact.md states it.
import { malformed } from "../error.js";
import type { LimbRecord, Model, TreeRecord, WindGrid } from "../types.js";
import { BitReader } from "./bits.js";
import { GridTrack } from "./grid_track.js";
import type { FrameContents } from "./read_frame.js";
import type { Shapes } from "./shapes.js";
import { Track } from "./track.js";
import { Wood } from "./wood.js";

const [STOP, DROP, ADD] = [0, 1, 2];
const FLUTTER_PERIOD_S = 64;

/** What a limb's leaves add to their particles. The reference is proto/wire/leaf_track.c. */
function hingesOf({ leaves, limbs }: Model, limb: number, values: Float32Array, timeS: number): Float32Array {
  const { firstLeaf, leafCount } = limbs[limb];
  const hinges = new Float32Array(2 * leafCount);
  for (let i = 0; i < leafCount; i++) {
    const cycles =
      (timeS % FLUTTER_PERIOD_S) * leaves.flutterHz[firstLeaf + i] + leaves.flutterPhase[firstLeaf + i];
    const sine = Math.sin(2 * Math.PI * cycles);
    const cosine = Math.cos(2 * Math.PI * cycles);
    const amplitude = values[0] + values[1 + leafCount + i];
    const lead = values[1 + 2 * leafCount + i];
    hinges[2 * i] = values[1 + i] - (amplitude * cosine - lead * sine) / 2;
    hinges[2 * i + 1] = amplitude * sine + lead * cosine;
  }
  return hinges;
}

/** The tracks of one streamed tree. */
class CompactTree {
  #detail = 0;
  #limbs = new Map<number, { weight: number; track: Track }>();
  readonly #wood: Wood;

  constructor(
    readonly id: bigint,
    readonly shapes: Shapes,
  ) {
    this.#wood = new Wood(shapes);
  }

  readRevision(bits: BitReader): this {
    const levelCount = this.shapes.model.joints.inLevels.length - 1;
    if (bits.bit()) this.#detail = bits.unsigned(10) / 64;
    bits.require(this.#detail <= levelCount);
    if (bits.bit()) {
      const layout = { tier: bits.unsigned(3), levels: bits.golomb(0) };
      bits.require(layout.levels <= levelCount);
      if (layout.tier > this.shapes.topTier)
        throw malformed(`tree ${this.id} has a record before its model's shapes`);
      this.#wood.expect(layout, bits.bit() === 1);
    }
    if (bits.bit()) this.#readLimbs(bits);
    return this;
  }

  readRecord(bits: BitReader, tick: number, timeS: number): TreeRecord {
    const { windsMS, bends } = this.#wood.follow(bits, tick, this.#detail);
    const limbs = Array.from(this.#limbs, ([limb, { weight, track }]): LimbRecord => {
      if (track.end < tick) {
        if (bits.bit()) track.readKey(bits, tick);
        else track.readAdvance(bits, tick);
      }
      return { limb, weight, hinges: hingesOf(this.shapes.model, limb, track.at(tick), timeS) };
    });
    return { detail: bends.length ? this.#detail : 0, windsMS, bends, limbs, isResidual: true };
  }

  #readLimbs(bits: BitReader): void {
    const { limbs } = this.shapes.model;
    const before = this.#limbs;
    this.#limbs = new Map();
    for (let left = bits.golomb(0), limb = -1; left > 0; left--) {
      limb += 1 + bits.golomb(0);
      bits.require(limb < limbs.length);
      const { leafCount } = limbs[limb];
      const track = before.get(limb)?.track ?? new Track(1, leafCount, leafCount, leafCount);
      this.#limbs.set(limb, { weight: bits.bit() ? bits.unsigned(5) / 31 : 1, track });
    }
  }
}

/** Must be given every frame of a connection, in order. */
export class CompactReader {
  #trees: CompactTree[] = [];
  #grid: GridTrack | undefined;

  /** `shapesOf` gives a tree's model, with the shapes that it has so far. */
  constructor(readonly shapesOf: (tree: bigint) => Shapes | undefined) {}

  read(bytes: Uint8Array, tick: number, timeS: number): FrameContents {
    const bits = new BitReader(bytes, "a compact frame");
    if (bits.bit()) [this.#trees, this.#grid] = [[], undefined];
    const grids = bits.bit() ? this.#readGrids(bits, tick) : [];
    this.#trees = this.#readList(bits);
    return {
      grids,
      records: new Map(this.#trees.map((tree) => [tree.id, tree.readRecord(bits, tick, timeS)])),
    };
  }

  #readGrids(bits: BitReader, tick: number): WindGrid[] {
    const isKey = bits.bit();
    const grid = isKey ? new GridTrack(bits) : this.#grid;
    if (!grid) throw malformed("a compact frame advances a grid that has had no key");
    if (isKey) grid.track.readKey(bits, tick);
    else grid.track.readAdvance(bits, tick);
    this.#grid = grid;
    return (isKey ? [grid.track.start, grid.track.end] : [grid.track.end]).map((at) => grid.at(at));
  }

  #readList(bits: BitReader): CompactTree[] {
    const trees: CompactTree[] = [];
    let cursor = 0;
    const next = () => {
      bits.require(cursor < this.#trees.length);
      return this.#trees[cursor++];
    };
    for (;;) {
      for (let copies = bits.golomb(2); copies > 0; copies--) trees.push(next());
      const action = bits.unsigned(2);
      if (action === STOP) return trees;
      if (action === DROP) next();
      else trees.push((action === ADD ? this.#readNewTree(bits) : next()).readRevision(bits));
    }
  }

  #readNewTree(bits: BitReader): CompactTree {
    const id = BigInt(bits.unsigned(32)) | (BigInt(bits.bit() && bits.unsigned(32)) << 32n);
    const shapes = this.shapesOf(id);
    if (!shapes) throw malformed(`tree ${id} has a record before its tile or model`);
    return new CompactTree(id, shapes);
  }
}
