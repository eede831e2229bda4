// Changes to the forest, which the daemon logs and every viewer sees. docs/protocol.md gives each range.
import type { Quat, Vec3 } from "../types.js";
import { asId, asInteger } from "./fields.js";
import type { Fields } from "./fields.js";
import type { Wind } from "./requests.js";

/** A local wind, which adds to the weather's. */
interface ForceField {
  atM: Vec3;
  radiusM: number;
  speedMS: number;
  durationS?: number;
  /** Of its centre. */
  velocityMS?: Vec3;
}

type Change =
  | ({ kind: "wind" } & Wind)
  | ({ kind: "gust"; toward?: Vec3 } & ForceField)
  | ({ kind: "blast" | "downwash" | "vortex" | "attractor" } & ForceField)
  | { kind: "impulse"; tree: bigint; atM: Vec3; impulseNS: Vec3; joint?: number }
  | { kind: "sever"; tree: bigint; joint: number }
  | { kind: "fell"; tree: bigint; toward?: Vec3 }
  | {
      kind: "plant";
      species: string;
      atM: Vec3;
      tree?: bigint;
      heightM?: number;
      headingDeg?: number;
      scale?: number;
      rotation?: Quat;
    }
  | { kind: "remove"; tree: bigint }
  | { kind: "clear"; tree: bigint; joint?: number }
  | { kind: "shed"; tree: bigint; share: number }
  | { kind: "autumn"; share: number; durationS?: number }
  | { kind: "add_mesh"; mesh: bigint; positionsM: Float32Array; indices: Uint32Array }
  | { kind: "remove_mesh"; mesh: bigint }
  | { kind: "cancel"; edit?: bigint };

export type Edit = Change & {
  /** Edits with one id apply once. Random by default. */
  id?: bigint;
  /** When it is to apply. As soon as can be by default. */
  tick?: number;
};

export interface Receipt {
  /** Its place in the daemon's log. */
  readonly sequence: number;
  /** When it applies. */
  readonly tick: number;
  /** The tree that a `plant` made. */
  readonly tree?: bigint;
}

/** The keys that have another name on the wire. */
const WIRE_KEYS: Readonly<Record<string, string | undefined>> = {
  id: "edit_id",
  atM: "at",
  radiusM: "radius_m",
  speedMS: "speed",
  directionDeg: "direction",
  durationS: "duration_s",
  velocityMS: "velocity",
  impulseNS: "impulse",
  heightM: "height_m",
  headingDeg: "heading",
  positionsM: "positions",
};

/** A copy, since an edit may wait for a connection while the caller reuses its arrays. */
function wireValue(value: unknown): unknown {
  if (!ArrayBuffer.isView(value)) return Array.isArray(value) ? value.slice() : value;
  return new Uint8Array(value.buffer, value.byteOffset, value.byteLength).slice();
}

export function editMessage(edit: Edit): Fields {
  const id = edit.id ?? BigInt(Math.floor(Math.random() * Number.MAX_SAFE_INTEGER));
  const message: Record<string, unknown> = { type: "edit" };
  for (const [key, value] of Object.entries({ ...edit, id }))
    message[WIRE_KEYS[key] ?? key] = wireValue(value);
  return message;
}

export function readReceipt({ sequence, tick, tree }: Fields): Receipt {
  const receipt = { sequence: asInteger(sequence, "sequence"), tick: asInteger(tick, "tick") };
  return tree === undefined ? receipt : { ...receipt, tree: asId(tree, "tree") };
}
