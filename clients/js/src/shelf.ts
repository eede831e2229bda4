import { readModelFile } from "./wire/asset.js";
import type { Asset } from "./wire/asset.js";

const MOST_ASSETS = 4096;

/** Assets and exact models that were shipped or came on earlier connections, which a daemon need not send. */
export class Shelf {
  readonly #contents = new Map<bigint, Uint8Array>();

  /** `file` is what `sough bake-scene` wrote. */
  constructor(file?: Uint8Array | ArrayBuffer) {
    for (const asset of file ? readModelFile(new Uint8Array(file)) : []) this.keep(asset);
  }

  keep({ hash, content }: Asset): void {
    if (this.#contents.size < MOST_ASSETS) this.#contents.set(hash, new Uint8Array(content));
  }

  take(hash: bigint): Uint8Array | undefined {
    return this.#contents.get(hash);
  }

  /** As a hello lists them. */
  hashes(): Uint8Array {
    return new Uint8Array(BigUint64Array.from(this.#contents.keys()).buffer);
  }
}
