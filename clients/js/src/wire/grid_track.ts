// A wind grid in a compact stream. The reference is proto/wire/grid_track.c.
import type { WindGrid } from "../types.js";
import type { BitReader } from "./bits.js";
import { Track } from "./track.js";

export class GridTrack {
  readonly track: Track;
  readonly #layout: Omit<WindGrid, "tick" | "windsMS">;
  /** How many values give the wind without its waves. */
  readonly #baseLength: number;
  /** Of each wave, from one column to the next and from one row to the next. */
  readonly #radians: readonly (readonly [number, number])[];

  constructor(bits: BitReader) {
    const [xM, zM, cellM] = [bits.float(), bits.float(), bits.float()];
    const [columns, rows] = [bits.unsigned(8), bits.unsigned(8)];
    bits.require(cellM > 0 && columns >= 2 && rows >= 2);
    this.#layout = { xM, zM, cellM, columns, rows };
    this.#baseLength = bits.bit() ? 2 * columns * rows : 2;
    this.#radians = Array.from({ length: bits.unsigned(7) }, () => [
      2 * Math.PI * bits.float(),
      2 * Math.PI * bits.float(),
    ]);
    this.track = new Track(this.#baseLength, 4 * this.#radians.length);
  }

  at(tick: number): WindGrid {
    const { columns, rows } = this.#layout;
    const values = this.track.at(tick);
    const windsMS = new Float32Array(2 * columns * rows);
    for (let i = 0; i < windsMS.length; i++) windsMS[i] = values[i % this.#baseLength];
    // A node's phase is its column's plus its row's, so each row is a sum of two that are worked out once.
    const [first, quarterOn] = [new Float32Array(2 * columns), new Float32Array(2 * columns)];
    this.#radians.forEach(([aColumn, aRow], index) => {
      const wave = values.subarray(this.#baseLength + 4 * index);
      for (let column = 0; column < columns; column++) {
        const [cosine, sine] = [Math.cos(aColumn * column), Math.sin(aColumn * column)];
        for (let axis = 0; axis < 2; axis++) {
          first[2 * column + axis] = wave[axis] * cosine + wave[2 + axis] * sine;
          quarterOn[2 * column + axis] = wave[2 + axis] * cosine - wave[axis] * sine;
        }
      }
      for (let row = 0, o = 0; row < rows; row++) {
        const [cosine, sine] = [Math.cos(aRow * row), Math.sin(aRow * row)];
        for (let i = 0; i < first.length; i++) windsMS[o++] += cosine * first[i] + sine * quarterOn[i];
      }
    });
    return { ...this.#layout, tick, windsMS };
  }
}
