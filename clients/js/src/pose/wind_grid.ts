import type { WindGrid } from "../types.js";
import { bilinear, mix } from "./algebra.js";
import type { Floats } from "./algebra.js";

function sample(grid: WindGrid, xM: number, zM: number, axis: number): number {
  const { windsMS, columns, rows, cellM } = grid;
  return bilinear(windsMS, columns, rows, (xM - grid.xM) / cellM, (zM - grid.zM) / cellM, 2, axis);
}

/** Writes the wind at a place and a tick to `outMS`, from grids in order of tick. */
export function sampleGrids(grids: readonly WindGrid[], tick: number, xM: number, zM: number, outMS: Floats) {
  outMS[0] = outMS[1] = outMS[2] = 0;
  if (grids.length === 0) return;
  let next = 0;
  while (next + 1 < grids.length && grids[next].tick < tick) next++;
  const after = grids[next];
  const before = next === 0 || after.tick <= tick ? after : grids[next - 1];
  const share = before === after ? 0 : (tick - before.tick) / (after.tick - before.tick);
  outMS[0] = mix(sample(before, xM, zM, 0), sample(after, xM, zM, 0), share);
  outMS[2] = mix(sample(before, xM, zM, 1), sample(after, xM, zM, 1), share);
}
