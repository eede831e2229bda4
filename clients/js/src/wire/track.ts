// The reference is proto/wire/track.c.
import { clamp } from "../pose/algebra.js";
import type { BitReader } from "./bits.js";

const LIMIT = 2 ** 20;
const QUARTERS = [0, 2, 3, 4];
const LONGEST_SPAN = 255;

const orderOf = (recent: number) => 31 - Math.clz32((recent >> 2) | 1);

function addSymbols(bits: BitReader, values: Int32Array): void {
  const count = bits.golomb(1);
  if (count === 0) return;
  const sized = bits.golomb(0);
  const order = sized ? bits.golomb(0) : 0;
  bits.require(count <= values.length && sized <= count && order <= 23);
  let [runs, sizes] = [Math.floor((values.length - count) / count), 4 << order];
  for (let symbol = 0, i = 0; symbol < count; symbol++, i++) {
    const run = bits.golomb(orderOf(runs));
    const sign = bits.bit() ? -1 : 1;
    const size = symbol < sized ? bits.golomb(orderOf(sizes)) : 0;
    bits.require((i += run) < values.length && size <= 4 * LIMIT);
    runs += run - (runs >> 2);
    sizes += size - (sizes >> 2);
    values[i] = clamp(values[i] + sign * (1 + size), -LIMIT, LIMIT);
  }
}

function readSpan(bits: BitReader): number {
  const span = 1 + bits.golomb(2);
  bits.require(span <= LONGEST_SPAN);
  return span;
}

interface Part {
  readonly from: Int32Array;
  readonly to: Int32Array;
  quantum: number;
}

/** A vector of whole numbers that moves in a straight line from one tick to another. */
export class Track {
  start = -1;
  end = -1;
  readonly #length: number;
  readonly #parts: readonly Part[];

  /** With the length of each part. */
  constructor(...lengths: number[]) {
    this.#length = lengths.reduce((sum, length) => sum + length, 0);
    this.#parts = lengths
      .filter((length) => length > 0)
      .map((length) => ({ from: new Int32Array(length), to: new Int32Array(length), quantum: 0 }));
  }

  readKey(bits: BitReader, tick: number): void {
    this.start = tick - 1 - bits.golomb(0);
    this.end = this.start + readSpan(bits);
    bits.require(this.end >= tick);
    for (const part of this.#parts) {
      part.quantum = 2 ** ((bits.unsigned(7) - 96) / 4);
      addSymbols(bits, part.from.fill(0));
      part.to.set(part.from);
      addSymbols(bits, part.to);
    }
  }

  readAdvance(bits: BitReader, tick: number): void {
    const last = this.end - this.start;
    bits.require(last > 0);
    const span = bits.bit() ? readSpan(bits) : last;
    this.start = this.end;
    bits.require((this.end += span) >= tick);
    for (const { from, to } of this.#parts) {
      const carry = Math.floor((64 * QUARTERS[bits.unsigned(2)] * span) / last);
      bits.require(carry < 1024);
      for (let i = 0; i < to.length; i++) {
        const moved = to[i] - from[i];
        from[i] = to[i];
        if (moved !== 0) to[i] = clamp(to[i] + Math.trunc((moved * carry) / 256), -LIMIT, LIMIT);
      }
      addSymbols(bits, to);
    }
  }

  /** How far through the span a tick is. */
  share(tick: number): number {
    return (tick - this.start) / (this.end - this.start);
  }

  /** What the values stand for, one part after another. */
  at(tick: number): Float32Array {
    const share = this.share(tick);
    const values = new Float32Array(this.#length);
    let o = 0;
    for (const { from, to, quantum } of this.#parts)
      for (let i = 0; i < to.length; i++) values[o++] = (from[i] + (to[i] - from[i]) * share) * quantum;
    return values;
  }
}
