import type { WindGrid } from "../types.js";
import { clamp, mix } from "./algebra.js";
import type { Floats } from "./algebra.js";

/** A picture samples this for every tree, so both axes share one search for the cell. */
function addSample(grid: WindGrid, xM: number, zM: number, weight: number, outMS: Floats): void {
  const { windsMS, columns, rows, cellM } = grid;
  const x = clamp((xM - grid.xM) / cellM, 0, columns - 1);
  const z = clamp((zM - grid.zM) / cellM, 0, rows - 1);
  const column = Math.min(x | 0, columns - 2);
  const row = Math.min(z | 0, rows - 2);
  for (let axis = 0; axis < 2; axis++) {
    const near = 2 * (row * columns + column) + axis;
    const far = near + 2 * columns;
    const nearMS = mix(windsMS[near], windsMS[near + 2], x - column);
    outMS[2 * axis] += weight * mix(nearMS, mix(windsMS[far], windsMS[far + 2], x - column), z - row);
  }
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
  addSample(before, xM, zM, 1 - share, outMS);
  if (share > 0) addSample(after, xM, zM, share, outMS);
}
