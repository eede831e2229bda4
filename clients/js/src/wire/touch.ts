// Colliders and grabs, and the forces that come back.
import type { Quat, Vec3 } from "../types.js";
import { asInteger } from "./fields.js";
import type { Fields } from "./fields.js";
import { asRows, packRows } from "./rows.js";

const SHAPES = ["sphere", "capsule", "box"] as const;

type Shape =
  | { shape: "sphere"; radiusM: number }
  /** Along its own Y. `halfLengthM` is from its centre to that of either end. */
  | { shape: "capsule"; radiusM: number; halfLengthM: number }
  | { shape: "box"; halfM: Vec3 };

/** One that keeps its `id` from one call to the next is swept from the old place to the new. */
export type Collider = Shape & {
  id: number;
  positionM: Vec3;
  rotation?: Quat;
  friction?: number;
  /** The most force that it can give, which lets it break wood. Without it, it gives 1 kN and breaks nothing. */
  mostN?: number;
};

export interface Grab {
  id: number;
  tree: bigint;
  joint: number;
  /** Where the segment is held, from its base at 0 to its tip at 1, the default. */
  along?: number;
  goalM: Vec3;
  /** The force that it may pull with. */
  mostN: number;
}

/** On one collider or grab. */
export interface Force {
  readonly on: "collider" | "grab";
  readonly id: number;
  readonly forceN: Vec3;
  readonly torqueNM: Vec3;
}

export interface Forces {
  readonly tick: number;
  /** Empty once, when the pushing ends. */
  readonly forces: readonly Force[];
  /** Colliders and grabs that reached more trees than this client's share of the tick allows. */
  readonly leftOut: number;
}

function halfAndRadiusM(collider: Shape): number[] {
  if (collider.shape === "box") return [...collider.halfM, 0];
  return [0, collider.shape === "capsule" ? collider.halfLengthM : 0, 0, collider.radiusM];
}

export function collidersMessage(colliders: readonly Collider[]): Fields {
  const rows = colliders.map((collider) => {
    const { id, shape, positionM, rotation = [0, 0, 0, 1], friction = 0.5 } = collider;
    return {
      integers: [id, SHAPES.indexOf(shape)],
      floats: [...positionM, ...rotation, ...halfAndRadiusM(collider), friction],
    };
  });
  const forces = packRows([{ integers: [], floats: colliders.map(({ mostN = 0 }) => mostN) }]);
  return { type: "colliders", colliders: packRows(rows), most_n: forces };
}

export function grabsMessage(grabs: readonly Grab[]): Fields {
  const rows = grabs.map(({ id, tree, joint, along = 1, goalM, mostN }) => ({
    integers: [Number(BigInt.asUintN(32, tree)), Number(tree >> 32n), id, joint],
    floats: [along, ...goalM, mostN, 0],
  }));
  return { type: "grabs", grabs: packRows(rows) };
}

export function readForces(message: Fields): Forces {
  const forces = asRows(message.forces, "forces", 8).map((row): Force => ({
    on: row.unsigned(1) ? "grab" : "collider",
    id: row.unsigned(0),
    forceN: row.vector(2),
    torqueNM: row.vector(5),
  }));
  return {
    tick: asInteger(message.tick, "tick"),
    forces,
    leftOut: asInteger(message.left_out ?? 0, "left_out"),
  };
}
