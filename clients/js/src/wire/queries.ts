// Rays and overlaps, and what they meet; and the wind at points.
import type { Vec3 } from "../types.js";
import { asInteger } from "./fields.js";
import type { Fields } from "./fields.js";
import { asRows, packRows } from "./rows.js";
import type { Row } from "./rows.js";

const HIT_KINDS = [undefined, "wood", "leaf", "debris", "ground", "mesh"] as const;

export interface Ray {
  originM: Vec3;
  direction: Vec3;
  reachM: number;
}

export interface QueryOptions {
  /** A fractional tick of the last second. Now by default. */
  tick?: number;
  /** Meets exactly what this viewer was shown. The number is in its welcome. */
  viewer?: number;
  /** The error accepted when no viewer is named. */
  accuracyM?: number;
  /** What can be hit. Everything by default. */
  kinds?: readonly Hit["what"][];
}

type Struck =
  | { what: "wood"; tree: bigint; joint: number }
  | { what: "leaf"; tree: bigint; joint: number; leaf: number }
  /** `piece` is its number among its tree's. */
  | { what: "debris"; tree: bigint; joint: number; piece: number }
  | { what: "ground" }
  | { what: "mesh"; mesh: bigint };

export type Hit = Readonly<Struck & { distanceM: number; pointM: Vec3; normal: Vec3; accuracyM: number }>;

export interface Overlap {
  readonly hits: readonly Hit[];
  /** Counts those that did not fit in the answer too. */
  readonly total: number;
}

function optionKeys({ tick, viewer, accuracyM, kinds }: QueryOptions): Fields {
  return { tick, viewer: viewer === undefined ? undefined : BigInt(viewer), accuracy_m: accuracyM, kinds };
}

export function raysMessage(rays: readonly Ray[], options: QueryOptions): Fields {
  const rows = rays.map((ray) => ({ integers: [], floats: [...ray.originM, ...ray.direction, ray.reachM] }));
  return { type: "rays", rays: packRows(rows), ...optionKeys(options) };
}

export function lightMessage(rays: readonly Ray[], options: QueryOptions): Fields {
  return { ...raysMessage(rays, options), type: "light" };
}

export function readLight(reply: Fields): number[] {
  return asRows(reply.light, "light", 1).map((row) => row.float(0));
}

export function windsMessage(pointsM: readonly Vec3[]): Fields {
  return {
    type: "wind_at",
    points: packRows(pointsM.map((pointM) => ({ integers: [], floats: [...pointM] }))),
  };
}

export function readWinds(reply: Fields): Vec3[] {
  return asRows(reply.winds, "winds", 3).map((row) => [row.float(0), row.float(1), row.float(2)]);
}

export function overlapMessage(centreM: Vec3, radiusM: number, options: QueryOptions): Fields {
  return { type: "overlap", centre: [...centreM], radius_m: radiusM, ...optionKeys(options) };
}

function readHit(row: Row): Hit | undefined {
  const what = HIT_KINDS.at(row.unsigned(4));
  if (!what) return undefined;
  const at = {
    distanceM: row.float(7),
    pointM: row.vector(8),
    normal: row.vector(11),
    accuracyM: row.float(14),
  };
  if (what === "ground") return { what, ...at };
  if (what === "mesh") return { what, mesh: row.id(2), ...at };
  const onTree = { tree: row.id(0), joint: row.unsigned(5), ...at };
  if (what === "leaf") return { what, leaf: row.unsigned(6), ...onTree };
  return what === "debris" ? { what, piece: row.unsigned(15), ...onTree } : { what, ...onTree };
}

/** Undefined for a miss, and for a kind of thing that this client does not know. */
export function readHits(reply: Fields): (Hit | undefined)[] {
  return asRows(reply.hits, "hits", 16).map(readHit);
}

export function readOverlap(reply: Fields): Overlap {
  return { hits: readHits(reply).filter((hit) => hit !== undefined), total: asInteger(reply.total, "total") };
}
