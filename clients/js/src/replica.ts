import { malformed } from "./error.js";
import { bilinear } from "./pose/algebra.js";
import { jointsInLevels } from "./pose/joints.js";
import { LOOSE_KEPT, looseLeavesAt } from "./pose/loose.js";
import { Moment } from "./pose/moment.js";
import type { Pose } from "./pose/moment.js";
import { sampleGrids } from "./pose/wind_grid.js";
import { Shelf } from "./shelf.js";
import type {
  Damage,
  Frame,
  LooseLeaf,
  Model,
  Tile,
  Transform,
  Tree,
  TreeRecord,
  Vec3,
  Welcome,
  WindGrid,
} from "./types.js";
import { readAsset } from "./wire/asset.js";
import { CompactReader } from "./wire/compact.js";
import { asBytes, asId, asInteger, unpack } from "./wire/fields.js";
import type { Fields } from "./wire/fields.js";
import { Parts } from "./wire/parts.js";
import { readFrameHeader, readPlainContents } from "./wire/read_frame.js";
import { readLoose, readTreeNews } from "./wire/read_news.js";
import type { LooseNews, TreeNews } from "./wire/read_news.js";
import { GROUND_CELLS, readModel, readTile, readTilePlace, readWelcome } from "./wire/read_scene.js";
import { Shapes } from "./wire/shapes.js";

const FRAMES_KEPT = 16;
const GRIDS_KEPT = 4;

function recordFits(record: TreeRecord, model: Model): boolean {
  return (
    (record.isResidual || record.bends.length === 3 * jointsInLevels(model, record.detail)) &&
    record.limbs.every(({ limb, hinges }) => hinges.length / 2 === model.limbs.at(limb)?.leafCount)
  );
}

/** One connection's copy of the forest, built from the server's messages. It does no input or output. */
export class Replica {
  #welcome: Welcome | undefined;
  #frames: Frame[] = [];
  #grids: WindGrid[] = [];
  #loose: LooseNews[] = [];
  readonly #parts = new Parts();
  readonly #backgroundParts = new Parts();
  readonly #models = new Map<number, Model>();
  readonly #unknownModels = new Set<number>();
  readonly #tiles = new Map<string, Tile>();
  readonly #trees = new Map<bigint, Tree>();
  readonly #damage = new Map<bigint, Damage>();
  readonly #shapes = new Map<number, Shapes>();
  readonly #compact = new CompactReader((id) => this.#shapes.get(this.#trees.get(id)?.model ?? -1));

  readonly #shelf: Shelf;

  /** Models are kept on `shelf`, and taken from it when the daemon says that they are cached. */
  constructor(shelf = new Shelf()) {
    this.#shelf = shelf;
  }

  get welcome(): Welcome | undefined {
    return this.#welcome;
  }

  get latestFrame(): Frame | undefined {
    return this.#frames.at(-1);
  }

  get models(): ReadonlyMap<number, Model> {
    return this.#models;
  }

  /** Whether a model is of a kind that this client does not take, and so will never be among `models`. */
  leavesOut(model: number): boolean {
    return this.#unknownModels.has(model);
  }

  get trees(): ReadonlyMap<bigint, Tree> {
    return this.#trees;
  }

  /** The trees that have lost wood or leaves of their own. Each change brings a new value. */
  get damage(): ReadonlyMap<bigint, Damage> {
    return this.#damage;
  }

  /** A tile is replaced when a tree is planted in it or removed. */
  tiles(): IterableIterator<Tile> {
    return this.#tiles.values();
  }

  /**
   * Applies one message, with no length before it, and returns its keys; or nothing for a part that is not
   * the last. For an asset or a cached model, they are those of the message inside. Throws a SoughError if the message breaks the protocol.
   */
  receive(bytes: Uint8Array): Fields | undefined {
    const outer = unpack(bytes);
    const message = outer.type === "part" ? this.#joinPart(outer) : this.#unwrap(outer, bytes);
    if (message?.type === "frame") this.#applyFrame(message);
    else if (message?.type === "welcome") this.#welcome = readWelcome(message);
    else if (message?.type === "model") this.#applyModel(message);
    else if (message?.type === "shapes") this.#applyShapes(message);
    else if (message?.type === "tile") this.#applyTile(readTile(message));
    else if (message?.type === "drop_tile") this.#dropTile(readTilePlace(message));
    else if (message?.type === "tree") this.#applyNews(readTreeNews(message));
    else if (message?.type === "loose") this.#loose = [...this.#loose, readLoose(message)].slice(-LOOSE_KEPT);
    return message;
  }

  /** One tree at a fractional tick, held level outside the last 16 frames. Undefined until it has arrived. */
  pose(id: bigint, tick: number): Pose | undefined {
    const tree = this.#trees.get(id);
    const model = tree && this.#models.get(tree.model);
    return model && this.moment(tick).pose(model, tree, this.#damage.get(id));
  }

  /** The leaves near the camera that have left their trees. */
  looseLeaves(tick: number): readonly LooseLeaf[] {
    return looseLeavesAt(this.#loose, tick);
  }

  /** The wind at the height of the crowns. */
  windMS(xM: number, zM: number, tick: number): Vec3 {
    const windMS = new Float64Array(3);
    sampleGrids(this.#grids, tick, xM, zM, windMS);
    return [windMS[0], windMS[1], windMS[2]];
  }

  /** The ground's height, or undefined where no tile is held. */
  groundM(xM: number, zM: number): number | undefined {
    const tileM = this.#welcome?.tileM ?? NaN;
    const tile = this.#tiles.get(`${Math.floor(xM / tileM)} ${Math.floor(zM / tileM)}`);
    if (!tile) return undefined;
    const [x, z] = [(xM / tileM - tile.x) * GROUND_CELLS, (zM / tileM - tile.z) * GROUND_CELLS];
    return bilinear(tile.groundM, GROUND_CELLS + 1, GROUND_CELLS + 1, x, z);
  }

  /** @internal */
  moment(tick: number): Moment {
    return new Moment(this.#frames, this.#grids, tick, tick / (this.#welcome?.tickRateHz ?? 1));
  }

  #joinPart(part: Fields): Fields | undefined {
    const whole = (part.background === true ? this.#backgroundParts : this.#parts).add(part);
    if (!whole) return undefined;
    const message = unpack(whole);
    if (message.type === "part") throw malformed("a part holds another part");
    return this.#unwrap(message, whole);
  }

  /** The message that one holds or stands for, or else itself. It keeps what a daemon need not send again. */
  #unwrap(message: Fields, bytes: Uint8Array): Fields {
    if (message.type === "model" && message.hash != null)
      this.#shelf.keep({ hash: asId(message.hash, "hash"), content: bytes });
    if (message.type === "asset") {
      const asset = readAsset(message);
      this.#shelf.keep(asset);
      return { ...unpack(asset.content), model: message.model };
    }
    if (message.type !== "cached") return message;
    const content = this.#shelf.take(asId(message.hash, "hash"));
    if (!content) throw malformed("a model is said to be cached, and is not");
    return { ...unpack(content), model: message.model };
  }

  #applyModel(message: Fields): void {
    const model = readModel(message);
    if (!model) this.#unknownModels.add(asInteger(message.model, "model"));
    else if (!this.#models.has(model.id)) {
      this.#models.set(model.id, model);
      this.#shapes.set(model.id, new Shapes(model));
    }
  }

  #applyShapes(message: Fields): void {
    const model = asInteger(message.model, "model");
    const shapes = this.#shapes.get(model);
    if (!shapes) throw malformed(`the shapes of model ${model} have come before it`);
    shapes.add(message);
  }

  #applyTile(tile: Tile): void {
    this.#dropTile(tile);
    this.#tiles.set(`${tile.x} ${tile.z}`, tile);
    for (const tree of tile.trees) this.#trees.set(tree.id, tree);
  }

  #dropTile({ x, z }: { x: number; z: number }): void {
    for (const tree of this.#tiles.get(`${x} ${z}`)?.trees ?? [])
      if (this.#trees.get(tree.id) === tree) this.#forgetTree(tree.id);
    this.#tiles.delete(`${x} ${z}`);
  }

  #forgetTree(id: bigint): void {
    this.#trees.delete(id);
    this.#damage.delete(id);
  }

  #applyNews({ id, x, z, planted, removed, damage }: TreeNews): void {
    const tile = this.#tiles.get(`${x} ${z}`);
    if (!tile) return;
    if (removed) {
      this.#tiles.set(`${x} ${z}`, { ...tile, trees: tile.trees.filter((tree) => tree.id !== id) });
      this.#forgetTree(id);
    } else if (planted && !this.#trees.has(id)) {
      this.#tiles.set(`${x} ${z}`, { ...tile, trees: [...tile.trees, planted] });
      this.#trees.set(id, planted);
    }
    if (this.#trees.has(id) && (damage.shedShare > 0 || damage.pieces.length > 0))
      this.#damage.set(id, damage);
    else this.#damage.delete(id);
  }

  #checkRecord(id: bigint, record: TreeRecord): void {
    const tree = this.#trees.get(id);
    if (tree && this.#unknownModels.has(tree.model)) return;
    const model = tree && this.#models.get(tree.model);
    if (!model) throw malformed(`tree ${id} has a record before its ${tree ? "model" : "tile"}`);
    if (!recordFits(record, model)) throw malformed(`the record of tree ${id} does not fit its model`);
  }

  /** A frame may leave out pieces that still fall, which then stay where the last frame had them. */
  #keepFalling(sent: Frame["falling"]): Frame["falling"] {
    const all = new Map(sent);
    for (const [tree, last] of this.latestFrame?.falling ?? []) {
      const poses = new Map<number, Transform>(sent.get(tree));
      for (const { joint, state } of this.#damage.get(tree)?.pieces ?? []) {
        const pose = poses.get(joint) ?? last.get(joint);
        if (pose && state === "falling") poses.set(joint, pose);
      }
      if (poses.size > 0) all.set(tree, poses);
    }
    return all;
  }

  #applyFrame(message: Fields): void {
    const header = readFrameHeader(message, message.compact ? this.latestFrame : undefined);
    const { grids, records } = message.compact
      ? this.#compact.read(
          asBytes(message.compact, "compact"),
          header.tick,
          header.tick / (this.#welcome?.tickRateHz ?? 1),
        )
      : readPlainContents(message);
    for (const [id, record] of records) this.#checkRecord(id, record);
    if (header.tick <= (this.latestFrame?.tick ?? -1)) {
      this.#frames = [];
      this.#grids = [];
      this.#loose = [];
    }
    const falling = this.#keepFalling(header.falling);
    this.#frames = [...this.#frames, { ...header, falling, records }].slice(-FRAMES_KEPT);
    for (const grid of grids)
      this.#grids = [...this.#grids.filter(({ tick }) => tick < grid.tick), grid].slice(-GRIDS_KEPT);
  }
}
