// The `coded` key of a model. The reference is proto/wire/coded_model.c.
import { Words } from "./coded_geometry.js";
import { readCodedLeaves } from "./coded_leaves.js";
import { readWood } from "./coded_wood.js";
import type { Fields } from "./fields.js";
import { RangeDecoder } from "./range_decoder.js";

const MAX_JOINTS = 65536;
const MAX_LEAVES = 262144;

const TABLES = [
  { key: "joints", columns: 17, mostRows: MAX_JOINTS },
  { key: "leaves", columns: 12, mostRows: MAX_LEAVES },
  { key: "packing", columns: 3, mostRows: MAX_JOINTS },
  { key: "limbs", columns: 2, mostRows: MAX_LEAVES },
  { key: "binds", columns: 7, mostRows: MAX_JOINTS },
  { key: "nodes", columns: 17, mostRows: MAX_JOINTS },
  { key: "vertices", columns: 11, mostRows: 300000 },
  { key: "triangles", columns: 3, mostRows: 200000 },
  { key: "edges", columns: 2, mostRows: 1 << 20 },
];

function readExactTable(
  coded: RangeDecoder,
  { key, columns, mostRows }: (typeof TABLES)[number],
): Uint8Array {
  const rows = coded.bits(32);
  coded.require(rows <= mostRows);
  const { bytes, integers } = new Words(rows * columns);
  for (let column = 0; column < columns; column++)
    for (let at = column, above = 0; at < integers.length; at += columns)
      above = integers[at] = (above + coded.integer(`${key} table`, column)) | 0;
  return bytes;
}

function readRoundedTables(coded: RangeDecoder): Record<string, Uint8Array> {
  const [jointCount, leafCount] = [coded.bits(32), coded.bits(32)];
  coded.require(jointCount > 0 && jointCount <= MAX_JOINTS && leafCount <= MAX_LEAVES);
  const { segments, joints, packing } = readWood(coded, jointCount);
  return { joints, packing, leaves: readCodedLeaves(coded, leafCount, segments) };
}

/** The message with the tables that an exact one has. Their values are yet to be checked. */
export function decodeModel(message: Fields): Fields {
  const coded = new RangeDecoder(message, "model");
  const tables = coded.bits(1) ? readRoundedTables(coded) : {};
  for (const table of TABLES) tables[table.key] ??= readExactTable(coded, table);
  coded.finish();
  return { ...message, ...tables };
}
