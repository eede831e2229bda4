export type Vec3 = readonly [x: number, y: number, z: number];
export type Quat = readonly [x: number, y: number, z: number, w: number];

export const ZONES = 8;
export const MAX_LEVELS = 8;
export const ENCODINGS = ["compact", "plain"] as const;
export const LEAF_MODES = ["automatic", "articulated", "particles", "off"] as const;
export const PIECE_STATES = ["falling", "resting", "gone"] as const;

export type Encoding = (typeof ENCODINGS)[number];
export type LeafMode = (typeof LEAF_MODES)[number];

export interface Welcome {
  readonly encoding: Encoding;
  readonly features: readonly string[];
  /** The number by which a query names this connection. */
  readonly viewer: number;
  /** What the token allows: view, touch, interact or admin. A daemon of release 0.1.0 does not say. */
  readonly role: string | undefined;
  readonly tick: number;
  readonly tickRateHz: number;
  readonly stepped: boolean;
  readonly tileM: number;
  readonly treeCount: number;
  readonly modelCount: number;
  /** The box around the trunks' feet. */
  readonly lowM: Vec3;
  readonly highM: Vec3;
  /** The ground's height at the origin. */
  readonly groundM: number;
}

/** Parents come before their children, in order of level. Vectors take three numbers for each joint. */
export interface Joints {
  readonly count: number;
  readonly parent: Int32Array;
  readonly level: Int32Array;
  readonly zone: Int32Array;
  readonly baseM: Float32Array;
  readonly tipM: Float32Array;
  /** At the base, then at the tip. */
  readonly radiiM: Float32Array;
  readonly lean: Float32Array;
  readonly sweep: Float32Array;
  /** These three unpack a compact frame's bends. */
  readonly branch: Int32Array;
  readonly branchBend: Float32Array;
  readonly ownBend: Float32Array;
  /** How many joints the first `n` levels hold, for `n` from 0 to the number of levels. */
  readonly inLevels: readonly number[];
}

/** A leaf hangs from its position, reaches along its own +Y, is wide along X and faces +Z. */
export interface Leaves {
  readonly count: number;
  readonly joint: Int32Array;
  readonly positionM: Float32Array;
  readonly rotation: Float32Array;
  /** Length, then width. */
  readonly sizeM: Float32Array;
  readonly flutterHz: Float32Array;
  readonly flutterPhase: Float32Array;
}

/** Points that each move as a blend of four joints. */
export interface Ties {
  readonly joints: Int32Array;
  readonly weights: Float32Array;
}

/** A soft plant's joints are the nodes of its cages, one cage to a level. The finest carries its surface. */
export interface Cage {
  /** Each node's ties to the cage before its own. */
  readonly coarser: Ties;
  /** Nine numbers for each node: its bend for a unit load along x, y and z. */
  readonly lean: Float32Array;
  readonly yieldLoad: number;
  readonly verticesM: Float32Array;
  readonly vertexTies: Ties;
  /** Three vertices each. */
  readonly triangles: Int32Array;
  /** Two joints each. */
  readonly edges: Int32Array;
}

/** A constant shape that many trees share, at rest in its own frame. */
export interface Model {
  readonly id: number;
  readonly species: string;
  readonly joints: Joints;
  /** Of a skinned asset: each joint's own name, and 7 floats of its rotation and scale at rest in the model's frame. */
  readonly rig?: { readonly names: readonly string[]; readonly binds: Float32Array };
  /** Of a soft plant. */
  readonly cage?: Cage;
  readonly leaves: Leaves;
  readonly limbs: readonly { readonly firstLeaf: number; readonly leafCount: number }[];
  readonly zoneExposure: Float32Array;
  /** The share of its drag that it loses with its leaves. */
  readonly leafDragShare: number;
  readonly streamlineMS: number;
  readonly leafYieldMS: number;
  readonly flutterOnsetMS: number;
  readonly flutterRad: number;
}

export interface Transform {
  readonly positionM: Vec3;
  readonly rotation: Quat;
}

export interface Placement extends Transform {
  readonly scale: number;
}

export interface Tree extends Placement {
  readonly id: bigint;
  readonly model: number;
  readonly exposure: number;
}

/** The wood beyond a cut, up to any other cuts. It is rigid, in the model's rest shape. */
export interface Piece {
  /** Its number: the joint whose segment it begins in, plus a multiple of 65,536 if it ends in that segment too. */
  readonly joint: number;
  readonly state: (typeof PIECE_STATES)[number];
  readonly shedShare: number;
  /** Takes a point of the model, times the tree's scale, to the world. */
  readonly pose: Transform;
}

/** Part of a segment that has been cut between its base, at 0, and its tip, at 1. */
export interface Span {
  readonly joint: number;
  /** The index of its piece, or -1 if it stands. */
  readonly owner: number;
  readonly from: number;
  readonly to: number;
}

/** What a tree has lost. */
export interface Damage {
  readonly shedShare: number;
  readonly pieces: readonly Piece[];
  /** In order of joint, and then of `from`. */
  readonly spans: readonly Span[];
}

/** The transform is of its stalk. */
export interface LooseLeaf extends Transform {
  readonly serial: number;
  readonly model: number;
  readonly lengthM: number;
  readonly widthM: number;
  readonly landed: boolean;
}

export interface Tile {
  readonly x: number;
  readonly z: number;
  readonly trees: readonly Tree[];
  /** 17 rows of 17 heights, from edge to edge. */
  readonly groundM: Float32Array;
}

export interface WindGrid {
  readonly tick: number;
  readonly xM: number;
  readonly zM: number;
  readonly cellM: number;
  readonly columns: number;
  readonly rows: number;
  readonly windsMS: Float32Array;
}

export interface LimbRecord {
  readonly limb: number;
  readonly weight: number;
  readonly hinges: Float32Array;
}

export interface TreeRecord {
  readonly detail: number;
  readonly windsMS: Float32Array;
  readonly bends: Float32Array;
  readonly limbs: readonly LimbRecord[];
  /** Whether hinges add to their particles, and every bend above the trunk adds to its lean whatever the detail. */
  readonly isResidual: boolean;
}

export interface Frame {
  readonly number: number;
  readonly tick: number;
  /** The tolerance really delivered. */
  readonly tolerancePx: number;
  /** The most by which a pinned tree may be further out than its pin allows. */
  readonly pinExcessM: number;
  /** The share of the plants' picture that cannot be drawn until a tile or a model arrives. */
  readonly missingShare: number;
  readonly windSpeedMS: number;
  readonly windDirectionDeg: number;
  readonly leaves: LeafMode;
  readonly records: ReadonlyMap<bigint, TreeRecord>;
  /** The share of their leaves that all broadleaves have shed. */
  readonly autumnShare: number;
  /** The poses of falling pieces, by tree and then by joint. */
  readonly falling: ReadonlyMap<bigint, ReadonlyMap<number, Transform>>;
}
