// Assets, and the file in which a game ships them. The references are proto/wire/asset.c and baked_file.c.
import { SoughError, malformed } from "../error.js";
import { asBytes, asId, unpack } from "./fields.js";
import type { Fields } from "./fields.js";

const FILE_SIGNATURE = "soughbkd";
const FILE_VERSION = 1;
const FILE_HEADER_BYTES = 20;

export interface Asset {
  readonly hash: bigint;
  /** One message, with no length before it. */
  readonly content: Uint8Array;
}

export function readAsset(message: Fields): Asset {
  const [hash, content] = [asId(message.hash, "hash"), asBytes(message.bytes, "bytes")];
  let check = Number(BigInt.asIntN(32, hash ^ (hash >> 32n)));
  for (const byte of content) check = Math.imul(check ^ byte, 16777619);
  if (check >>> 0 !== message.check) throw malformed("an asset is damaged");
  return { hash, content };
}

function badFile(cause: string): SoughError {
  const cure = 'write it again with "sough bake-scene SCENE --out FILE", and load it as binary';
  return new SoughError("invalid", `"models" ${cause}; ${cure}`);
}

/** Throws a SoughError unless all of its assets are sound. The parts after them are for solvers. */
export function readModelFile(file: Uint8Array): Asset[] {
  const view = new DataView(file.buffer, file.byteOffset, file.length);
  if (file.length < FILE_HEADER_BYTES || new TextDecoder().decode(file.subarray(0, 8)) !== FILE_SIGNATURE)
    throw badFile("is not a baked scene");
  const [version, count] = [view.getUint32(8, true), view.getUint32(12, true)];
  if (version !== FILE_VERSION)
    throw badFile(`has format ${version}, and this version reads format ${FILE_VERSION}`);
  const assets: Asset[] = [];
  try {
    for (let at = FILE_HEADER_BYTES; assets.length < count; at += 4 + view.getUint32(at))
      assets.push(readAsset(unpack(file.subarray(at + 4, at + 4 + view.getUint32(at)))));
  } catch {
    throw badFile(`is cut short or damaged at asset ${assets.length + 1} of ${count}`);
  }
  return assets;
}
