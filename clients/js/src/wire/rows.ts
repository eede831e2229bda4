// Binary values that hold C structs, as rows of little-endian 32-bit words.
import { malformed } from "../error.js";
import type { Transform, Vec3 } from "../types.js";
import { asBytes } from "./fields.js";

/** One struct. Each method takes the number of a word in it. */
export class Row {
  readonly #view: DataView;
  readonly #name: string;

  constructor(view: DataView, name: string) {
    this.#view = view;
    this.#name = name;
  }

  unsigned(word: number): number {
    return this.#view.getUint32(4 * word, true);
  }

  id(word: number): bigint {
    return this.#view.getBigUint64(4 * word, true);
  }

  float(word: number): number {
    const value = this.#view.getFloat32(4 * word, true);
    if (!Number.isFinite(value)) throw malformed(`"${this.#name}" holds a number that is not finite`);
    return value;
  }

  vector(word: number): Vec3 {
    return [this.float(word), this.float(word + 1), this.float(word + 2)];
  }

  transform(word: number): Transform {
    return { positionM: this.vector(word), rotation: [...this.vector(word + 3), this.float(word + 6)] };
  }
}

export function asStructs(value: unknown, name: string, words: number): DataView[] {
  const { buffer, byteOffset, length } = asBytes(value, name);
  const size = 4 * words;
  if (length % size !== 0) throw malformed(`"${name}" must hold items of ${words} words`);
  return Array.from({ length: length / size }, (_, i) => new DataView(buffer, byteOffset + i * size, size));
}

export function asRows(value: unknown, name: string, words: number): Row[] {
  return asStructs(value, name, words).map((view) => new Row(view, name));
}

/** Rows that each hold their `integers`, then their `floats`. */
export function packRows(rows: readonly { integers: number[]; floats: number[] }[]): Uint8Array {
  const words = rows.reduce((sum, { integers, floats }) => sum + integers.length + floats.length, 0);
  const view = new DataView(new ArrayBuffer(4 * words));
  let word = 0;
  for (const { integers, floats } of rows) {
    for (const integer of integers) view.setUint32(4 * word++, integer, true);
    for (const float of floats) view.setFloat32(4 * word++, float, true);
  }
  return new Uint8Array(view.buffer);
}
