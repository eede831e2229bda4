import { malformed } from "../error.js";
import { asBytes } from "./fields.js";
import type { Fields } from "./fields.js";

const MAX_MESSAGE_BYTES = 256 << 20;

/** One message that is arriving in parts. */
export class Parts {
  #slices: Uint8Array[] = [];
  #size = 0;

  /** Returns the whole message, if this part is its last. */
  add(part: Fields): Uint8Array | undefined {
    const bytes = asBytes(part.bytes, "bytes");
    this.#slices.push(bytes.slice());
    this.#size += bytes.length;
    if (this.#size > MAX_MESSAGE_BYTES) throw malformed(`parts add up to over ${MAX_MESSAGE_BYTES} bytes`);
    if (part.last !== true) return undefined;
    const whole = new Uint8Array(this.#size);
    let offset = 0;
    for (const slice of this.#slices) {
      whole.set(slice, offset);
      offset += slice.length;
    }
    this.#slices = [];
    this.#size = 0;
    return whole;
  }
}
