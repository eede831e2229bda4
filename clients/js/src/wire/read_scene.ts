// The messages that are sent once: the welcome, models and tiles.
import { malformed } from "../error.js";
import { ENCODINGS, MAX_LEVELS, ZONES } from "../types.js";
import type { Joints, Leaves, Model, Ties, Tile, Tree, Welcome } from "../types.js";
import { decodeModel } from "./coded_model.js";
import { decodeTile } from "./coded_tile.js";
import {
  asArray,
  asBytes,
  asFloats,
  asInteger,
  asNumber,
  asText,
  asVec3,
  asWords,
  finiteFloats,
} from "./fields.js";
import type { Fields } from "./fields.js";

export const PROTOCOL = 1;
export const GROUND_CELLS = 16;

/** Rows of 32-bit words, read by column. */
class Table {
  readonly count: number;
  readonly #words: Int32Array;

  constructor(
    message: Fields,
    readonly name: string,
    readonly width: number,
  ) {
    this.#words = asWords(message[name], name, width);
    this.count = this.#words.length / width;
  }

  integers(first: number, columns = 1): Int32Array {
    const out = new Int32Array(this.count * columns);
    for (let row = 0; row < this.count; row++)
      for (let i = 0; i < columns; i++) out[row * columns + i] = this.#words[row * this.width + first + i];
    return out;
  }

  indices(column: number, limit: number, columns = 1): Int32Array {
    const out = this.integers(column, columns);
    if (out.some((index) => index < 0 || index >= limit))
      throw malformed(`"${this.name}" holds an index that is not below ${limit}`);
    return out;
  }

  floats(first: number, columns = 1): Float32Array {
    return finiteFloats(this.integers(first, columns), this.name);
  }
}

export function readWelcome(message: Fields): Welcome {
  const encoding = ENCODINGS.find((name) => name === message.encoding);
  if (message.protocol !== PROTOCOL || !encoding)
    throw malformed("the server chose a protocol or an encoding that was not offered");
  return {
    encoding,
    features: asArray(message.features, "features").map((name) => asText(name, "features")),
    viewer: asInteger(message.viewer ?? 0, "viewer"),
    role: message.role === undefined ? undefined : asText(message.role, "role"),
    tick: asInteger(message.tick, "tick"),
    tickRateHz: asNumber(message.tick_rate_hz, "tick_rate_hz", 1e-3, 1e6),
    stepped: message.clock === "step",
    tileM: asNumber(message.tile_m, "tile_m", 1e-3, 1e6),
    treeCount: asInteger(message.trees, "trees"),
    modelCount: asInteger(message.models, "models"),
    lowM: asVec3(message.low, "low"),
    highM: asVec3(message.high, "high"),
    groundM: asNumber(message.ground_m, "ground_m"),
  };
}

function readJoints(table: Table, packing: Table): Joints {
  const parent = table.integers(0);
  const level = table.indices(1, MAX_LEVELS);
  if (table.count === 0) throw malformed("a model has no joints");
  const branch = packing.integers(0);
  if (packing.count !== table.count || branch.some((index) => index < -1 || index >= table.count))
    throw malformed("a model's packing does not fit its joints");
  const inLevels = [0];
  for (let i = 0; i < table.count; i++) {
    const rise = level[i] - (inLevels.length - 2);
    if (parent[i] < -1 || parent[i] >= i || rise < 0 || rise > 1)
      throw malformed(`joint ${i} is out of order: parents come first, and levels rise by one`);
    inLevels[level[i] + 1] = i + 1;
  }
  return {
    count: table.count,
    parent,
    level,
    inLevels,
    zone: table.indices(2, ZONES),
    baseM: table.floats(3, 3),
    tipM: table.floats(6, 3),
    radiiM: table.floats(9, 2),
    lean: table.floats(11, 3),
    sweep: table.floats(14, 3),
    branch,
    branchBend: packing.floats(1),
    ownBend: packing.floats(2),
  };
}

function readLeaves(table: Table, jointCount: number): Leaves {
  return {
    count: table.count,
    joint: table.indices(0, jointCount),
    positionM: table.floats(1, 3),
    rotation: table.floats(4, 4),
    sizeM: table.floats(8, 2),
    flutterHz: table.floats(10),
    flutterPhase: table.floats(11),
  };
}

function readLimbs(table: Table, leafTotal: number): Model["limbs"] {
  const counts = table.indices(1, leafTotal + 1);
  return Array.from(table.indices(0, leafTotal + 1), (firstLeaf, i) => {
    if (firstLeaf + counts[i] > leafTotal) throw malformed(`limb ${i} runs past the last leaf`);
    return { firstLeaf, leafCount: counts[i] };
  });
}

function readRig(message: Fields, jointCount: number): Pick<Model, "rig"> {
  if (message.names === undefined) return {};
  const names = new TextDecoder().decode(asBytes(message.names, "names")).split("\0");
  if (names.pop() !== "" || names.length !== jointCount) throw malformed("each joint must have one name");
  return { rig: { names, binds: asFloats(message.binds, "binds", 7 * jointCount) } };
}

function readTies(table: Table, first: number, limit: (row: number) => number): Ties {
  const [joints, weights] = [table.integers(first, 4), table.floats(first + 4, 4)];
  if (joints.some((joint, i) => weights[i] !== 0 && (joint < 0 || joint >= limit(i >> 2))))
    throw malformed(`"${table.name}" ties a point to a joint that does not come before it`);
  return { joints, weights };
}

function readCage(message: Fields, jointCount: number): Pick<Model, "cage"> {
  if (message.kind !== "soft") return {};
  const [nodes, vertices] = [new Table(message, "nodes", 17), new Table(message, "vertices", 11)];
  if (nodes.count !== jointCount) throw malformed("each joint must have one node");
  return {
    cage: {
      coarser: readTies(nodes, 0, (joint) => joint),
      lean: nodes.floats(8, 9),
      yieldLoad: asNumber(message.yield_load, "yield_load", 1e-6),
      verticesM: vertices.floats(0, 3),
      vertexTies: readTies(vertices, 3, () => jointCount),
      triangles: new Table(message, "triangles", 3).indices(0, vertices.count, 3),
      edges: new Table(message, "edges", 2).indices(0, jointCount, 2),
    },
  };
}

/** Undefined for a kind of model that this client does not know, or did not ask for. */
export function readModel(sent: Fields): Model | undefined {
  if (sent.kind !== "tree" && !(sent.kind === "soft" && (sent.nodes ?? sent.coded))) return undefined;
  const message = sent.coded ? decodeModel(sent) : sent;
  const joints = readJoints(new Table(message, "joints", 17), new Table(message, "packing", 3));
  const leaves = readLeaves(new Table(message, "leaves", 12), joints.count);
  return {
    id: asInteger(message.model, "model"),
    species: asText(message.species, "species"),
    joints,
    ...readRig(message, joints.count),
    ...readCage(message, joints.count),
    leaves,
    limbs: readLimbs(new Table(message, "limbs", 2), leaves.count),
    zoneExposure: asFloats(message.zone_exposure, "zone_exposure", ZONES),
    leafDragShare: asNumber(message.leaf_drag_share ?? 0, "leaf_drag_share", 0, 1),
    streamlineMS: asNumber(message.streamline_m_s, "streamline_m_s", 1e-6),
    leafYieldMS: asNumber(message.leaf_yield_m_s, "leaf_yield_m_s", 1e-6),
    flutterOnsetMS: asNumber(message.flutter_onset_m_s, "flutter_onset_m_s", 0),
    flutterRad: asNumber(message.flutter_rad, "flutter_rad", 0),
  };
}

export function readTilePlace(message: Fields): { x: number; z: number } {
  const limit = 2 ** 31;
  return { x: asInteger(message.x, "x", -limit, limit), z: asInteger(message.z, "z", -limit, limit) };
}

export function readTrees(message: Fields, name: string): Tree[] {
  const table = new Table(message, name, 12);
  const models = table.integers(2);
  const floats = table.floats(3, 9);
  return Array.from(new BigUint64Array(table.integers(0, 2).buffer), (id, i): Tree => {
    const f = floats.subarray(9 * i);
    return {
      id,
      model: models[i] >>> 0,
      positionM: [f[0], f[1], f[2]],
      rotation: [f[3], f[4], f[5], f[6]],
      scale: f[7],
      exposure: f[8],
    };
  });
}

export function readTile(sent: Fields): Tile {
  const message = sent.coded ? decodeTile(sent, readTilePlace(sent)) : sent;
  const trees = readTrees(message, "trees");
  const groundM = asFloats(message.ground, "ground", (GROUND_CELLS + 1) ** 2);
  return { ...readTilePlace(message), trees, groundM };
}
