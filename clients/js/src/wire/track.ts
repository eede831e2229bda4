import { malformed } from "../error.js";
import { clamp } from "../pose/algebra.js";
import type { BitReader } from "./bits.js";

const LIMIT = 2 ** 20;
const QUARTERS = [0, 2, 3, 4];

function addSymbols(bits: BitReader, values: Int32Array): void {
  const count = bits.golomb(1);
  if (count === 0) return;
  const sizes = bits.golomb(0);
  const runs = 31 - Math.clz32(Math.max(Math.floor((values.length - count) / count), 1));
  for (let symbol = 0, i = 0; symbol < count; symbol++, i++) {
    i += bits.golomb(runs);
    if (i >= values.length) throw malformed("a packed frame runs past the end of a track");
    const sign = bits.bit() ? -1 : 1;
    values[i] = clamp(values[i] + sign * (1 + (sizes ? bits.golomb(sizes - 1) : 0)), -LIMIT, LIMIT);
  }
}

/** A vector of whole numbers that moves in a straight line from one tick to another. */
export class Track {
  start = 0;
  end = -1;
  #unit: number | undefined;
  readonly #from: Int32Array;
  readonly #to: Int32Array;

  constructor(length: number) {
    this.#from = new Int32Array(length);
    this.#to = new Int32Array(length);
  }

  readKey(bits: BitReader, tick: number): void {
    this.#unit = 2 ** (bits.unsigned(5) - 24);
    this.start = tick - 1 - bits.golomb(0);
    this.end = this.start + 1 + bits.golomb(1);
    addSymbols(bits, this.#from.fill(0));
    this.#to.set(this.#from);
    addSymbols(bits, this.#to);
  }

  readAdvance(bits: BitReader): void {
    if (this.#unit === undefined) throw malformed("a packed frame advances a track that has had no key");
    const span = 1 + bits.golomb(1);
    const carry = Math.floor((64 * QUARTERS[bits.unsigned(2)] * span) / (this.end - this.start));
    const to = this.#to;
    for (let i = 0; i < to.length; i++) {
      const moved = to[i] - this.#from[i];
      this.#from[i] = to[i];
      to[i] = clamp(to[i] + Math.trunc((moved * carry) / 256), -LIMIT, LIMIT);
    }
    this.start = this.end;
    this.end += span;
    addSymbols(bits, to);
  }

  /** The values at `tick`, after reading the next span if this one has run out. */
  follow(bits: BitReader, tick: number): Float32Array {
    if (this.#unit === undefined || this.end < tick) {
      if (bits.bit()) this.readKey(bits, tick);
      else this.readAdvance(bits);
    }
    return this.at(tick);
  }

  at(tick: number): Float32Array {
    const share = (tick - this.start) / (this.end - this.start);
    const [from, to, unit] = [this.#from, this.#to, this.#unit ?? 0];
    const values = new Float32Array(to.length);
    for (let i = 0; i < to.length; i++) values[i] = (from[i] + (to[i] - from[i]) * share) * unit;
    return values;
  }
}
