// The adaptive range coder of docs/assets.md. The reference is proto/wire/range_coder.c.
import { malformed } from "../error.js";
import { asBytes, asInteger } from "./fields.js";
import type { Fields } from "./fields.js";

const CODING = 1;
const LEAST_RANGE = 2 ** 24;
const MOST_SEEN = 62;
const LEADING_BITS = 2;

// A number's flags: nonzero and negative; then for each sign, its width; then for each width, its leading bits.
const FIRST_WIDTH = 2;
const FIRST_LEADING = FIRST_WIDTH + 2 * 32;
const FLAGS = FIRST_LEADING + 2 * 32 * 4;

/** What one kind of flag or number has been so far. */
class Odds {
  readonly chance = new Uint16Array(FLAGS).fill(32768);
  readonly seen = new Uint8Array(FLAGS);
}

/** Reads the `coded` key of a model or a tile. Each name and case has odds of its own. */
export class RangeDecoder {
  readonly #bytes: Uint8Array;
  readonly #what: string;
  readonly #odds = new Map<string, Odds[]>();
  #at = 0;
  #code = 0;
  #range = 2 ** 32 - 1;

  constructor(message: Fields, what: string) {
    const coding = asInteger(message.coding, "coding");
    if (coding !== CODING)
      throw malformed(`a ${what} has coding ${coding}, and this client reads coding ${CODING}; upgrade it`);
    this.#bytes = asBytes(message.coded, "coded");
    this.#what = what;
    for (let i = 0; i < 4; i++) this.#shift();
    this.require(this.#code < this.#range);
  }

  get byteLength(): number {
    return this.#bytes.length;
  }

  require(isSound: boolean): void {
    if (!isSound) throw malformed(`a coded ${this.#what} is damaged`);
  }

  finish(): void {
    this.require(this.#at === this.#bytes.length);
  }

  flag(name: string, which: number | boolean = 0): boolean {
    return this.#decide(this.#oddsOf(name, Number(which)), 0) === 1;
  }

  integer(name: string, which: number | boolean = 0): number {
    const odds = this.#oddsOf(name, Number(which));
    if (!this.#decide(odds, 0)) return 0;
    const negative = this.#decide(odds, 1);
    const width = this.#path(odds, FIRST_WIDTH + 32 * negative, 5) - 32;
    const rest = Math.max(width - LEADING_BITS, 0);
    const leading = this.#path(odds, FIRST_LEADING + 4 * (32 * negative + width), width - rest);
    const size = (leading << rest) | this.bits(rest);
    return negative ? -size | 0 : size;
  }

  bits(count: number): number {
    let whole = 0;
    for (; count > 0; count -= 8) {
      const groups = 1 << Math.min(count, 8);
      const range = Math.floor(this.#range / groups);
      const group = Math.floor(this.#code / range);
      this.require(group < groups);
      whole = whole * groups + group;
      this.#narrow(group * range, range);
    }
    return whole;
  }

  float(): number {
    return new Float32Array(Uint32Array.of(this.bits(32)).buffer)[0];
  }

  #oddsOf(name: string, which: number): Odds {
    let cases = this.#odds.get(name);
    if (!cases) this.#odds.set(name, (cases = []));
    return (cases[which] ??= new Odds());
  }

  #shift(): void {
    this.require(this.#at < this.#bytes.length);
    this.#code = this.#code * 256 + this.#bytes[this.#at++];
  }

  #narrow(start: number, range: number): void {
    this.#code -= start;
    for (this.#range = range; this.#range < LEAST_RANGE; this.#range *= 256) this.#shift();
  }

  #decide({ chance, seen }: Odds, flag: number): number {
    const bound = (this.#range >>> 12) * (chance[flag] >> 4);
    const shift = 31 - Math.clz32(seen[flag] + 2);
    if (seen[flag] < MOST_SEEN) seen[flag]++;
    if (this.#code < bound) {
      chance[flag] += (65536 - chance[flag]) >> shift;
      this.#narrow(0, bound);
      return 0;
    }
    chance[flag] -= chance[flag] >> shift;
    this.#narrow(bound, this.#range - bound);
    return 1;
  }

  #path(odds: Odds, first: number, count: number): number {
    let node = 1;
    while (count-- > 0) node = 2 * node + this.#decide(odds, first + node);
    return node;
  }
}
