// A frame's header, and its contents in the plain encoding.
import { LEAF_MODES, MAX_LEVELS, ZONES } from "../types.js";
import type { Frame, LimbRecord, TreeRecord, WindGrid } from "../types.js";
import { asArray, asFloats, asId, asInteger, asMap, asNumber } from "./fields.js";
import type { Fields } from "./fields.js";
import { readFalling } from "./read_news.js";

const GRID_MAX_NODES = 4096;

export interface FrameContents {
  readonly grids: readonly WindGrid[];
  readonly records: ReadonlyMap<bigint, TreeRecord>;
}

/** Keys that it leaves out are as in `last`. */
export function readFrameHeader(message: Fields, last: Frame | undefined): Omit<Frame, "records"> {
  return {
    number: asInteger(message.frame, "frame"),
    tick: asInteger(message.tick, "tick"),
    tolerancePx: asNumber(message.tolerance_px ?? last?.tolerancePx, "tolerance_px", 0),
    pinExcessM: asNumber(message.pin_excess_m ?? 0, "pin_excess_m", 0),
    missingShare: asNumber(message.missing_share ?? 0, "missing_share", 0, 1),
    windSpeedMS: asNumber(message.wind_speed ?? last?.windSpeedMS, "wind_speed", 0),
    windDirectionDeg: asNumber(message.wind_direction ?? last?.windDirectionDeg, "wind_direction"),
    leaves: LEAF_MODES.find((mode) => mode === (message.leaves ?? last?.leaves)) ?? "automatic",
    autumnShare: asNumber(message.autumn ?? 0, "autumn", 0, 1),
    falling: readFalling(message),
  };
}

function readGrid(value: unknown): WindGrid {
  const grid = asMap(value, "grids");
  const columns = asInteger(grid.columns, "columns", 2, GRID_MAX_NODES);
  const rows = asInteger(grid.rows, "rows", 2, GRID_MAX_NODES);
  return {
    tick: asInteger(grid.tick, "tick"),
    xM: asNumber(grid.x, "x", -1e9, 1e9),
    zM: asNumber(grid.z, "z", -1e9, 1e9),
    cellM: asNumber(grid.cell_m, "cell_m", 1e-3, 1e9),
    columns,
    rows,
    windsMS: asFloats(grid.winds, "winds", 2 * columns * rows),
  };
}

function readLimb(value: unknown): LimbRecord {
  const [limb, weight, hinges] = asArray(value, "limb", 3);
  return {
    limb: asInteger(limb, "limb"),
    weight: asNumber(weight, "weight", 0, 1),
    hinges: asFloats(hinges, "hinges"),
  };
}

function readRecord(value: unknown): [bigint, TreeRecord] {
  const [tree, detail, winds, bends, limbs] = asArray(value, "record", 5);
  const record = {
    detail: asNumber(detail, "detail", 0, MAX_LEVELS),
    windsMS: asFloats(winds, "winds", 3 * ZONES),
    bends: asFloats(bends, "bends"),
    limbs: asArray(limbs, "limbs").map(readLimb),
    isResidual: false,
  };
  return [asId(tree, "tree"), record];
}

export function readPlainContents(message: Fields): FrameContents {
  return {
    grids: asArray(message.grids, "grids").map(readGrid),
    records: new Map(asArray(message.trees, "trees").map(readRecord)),
  };
}
