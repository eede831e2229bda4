import { malformed } from "../error.js";

/** Reads from each byte's lowest bit to its highest. Throws past the end. */
export class BitReader {
  #at = 0;

  /** `what` names the bytes in an error. */
  constructor(
    readonly bytes: Uint8Array,
    readonly what: string,
  ) {}

  require(isSound: boolean): void {
    if (!isSound) throw malformed(`${this.what} is cut short or out of range`);
  }

  bit(): number {
    return this.unsigned(1);
  }

  unsigned(bits: number): number {
    if (bits > 24) return (this.unsigned(16) | (this.unsigned(bits - 16) << 16)) >>> 0;
    const value = this.#peek() & ((1 << bits) - 1);
    this.require((this.#at += bits) <= 8 * this.bytes.length);
    return value;
  }

  golomb(order: number): number {
    let bits = order;
    for (; (this.#peek() & 0xffff) === 0; bits += 16) this.unsigned(16);
    const window = this.#peek();
    const zeros = 31 - Math.clz32(window & -window);
    this.#at += zeros + 1;
    this.require((bits += zeros) <= 30);
    return this.unsigned(bits) + (1 << bits) - (1 << order);
  }

  float(): number {
    const [value] = new Float32Array(Uint32Array.of(this.unsigned(32)).buffer);
    this.require(Math.abs(value) < 2 ** 30);
    return value;
  }

  /** At least the next 25 bits, with zeros past the end. */
  #peek(): number {
    const { bytes } = this;
    const at = this.#at >> 3;
    let word = 0;
    for (let i = Math.min(at + 4, bytes.length) - 1; i >= at; i--) word = (word << 8) | bytes[i];
    return word >>> (this.#at & 7);
  }
}
