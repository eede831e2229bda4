import type { Model } from "./types.js";

const MOST_MODELS = 4096;

/** Models from earlier connections, by hash, which a daemon need not send again. */
export class Shelf {
  readonly #models = new Map<bigint, Model>();

  keep(hash: bigint, model: Model): void {
    if (this.#models.size < MOST_MODELS) this.#models.set(hash, model);
  }

  take(hash: bigint): Model | undefined {
    return this.#models.get(hash);
  }

  /** As a hello lists them. */
  hashes(): Uint8Array {
    return new Uint8Array(BigUint64Array.from(this.#models.keys()).buffer);
  }
}
