import { malformed } from "../error.js";

/** Reads from each byte's lowest bit to its highest. Throws past the end. */
export class BitReader {
  #at = 0;

  constructor(readonly bytes: Uint8Array) {}

  bit(): number {
    if (this.#at >= 8 * this.bytes.length) throw malformed("a packed frame ends early");
    return (this.bytes[this.#at >> 3] >> (this.#at++ & 7)) & 1;
  }

  unsigned(bits: number): number {
    let value = 0;
    for (let i = 0; i < bits; i++) value |= this.bit() << i;
    return value >>> 0;
  }

  golomb(order: number): number {
    let bits = order;
    while (!this.bit()) bits++;
    if (bits > 30) throw malformed("a packed frame holds a number that is too long");
    return this.unsigned(bits) + (1 << bits) - (1 << order);
  }

  float(): number {
    const [value] = new Float32Array(Uint32Array.of(this.unsigned(32)).buffer);
    if (!Number.isFinite(value)) throw malformed("a packed frame holds a number that is not finite");
    return value;
  }
}
