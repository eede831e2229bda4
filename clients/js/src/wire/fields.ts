// Checked reads of decoded MessagePack. Each throws a SoughError that names what was wrong.
import { Decoder } from "@msgpack/msgpack";

import { malformed } from "../error.js";
import type { Vec3 } from "../types.js";

export type Fields = Readonly<Record<string, unknown>>;

/** Decodes one message, which must be a map with a type. */
export function unpack(bytes: Uint8Array): Fields {
  let value: unknown;
  try {
    value = new Decoder({ useBigInt64: true, maxArrayLength: bytes.length }).decode(bytes);
  } catch (cause) {
    throw malformed(`a message is not MessagePack (${String(cause)}); is this a sough server?`);
  }
  const message = asMap(value, "message");
  asText(message.type, "type");
  return message;
}

export function asMap(value: unknown, name: string): Fields {
  if (typeof value !== "object" || value === null || Array.isArray(value) || ArrayBuffer.isView(value))
    throw malformed(`"${name}" must be a map`);
  return value as Fields;
}

export function asArray(value: unknown, name: string, least = 0): readonly unknown[] {
  if (!Array.isArray(value) || value.length < least)
    throw malformed(`"${name}" must be an array of at least ${least} items`);
  return value;
}

export function asText(value: unknown, name: string): string {
  if (typeof value !== "string") throw malformed(`"${name}" must be a string`);
  return value;
}

export function asNumber(value: unknown, name: string, low = -Infinity, high = Infinity): number {
  const number = typeof value === "bigint" ? Number(value) : value;
  if (typeof number !== "number" || !(number >= low && number <= high))
    throw malformed(`"${name}" must be a number from ${low} to ${high}`);
  return number;
}

export function asInteger(value: unknown, name: string, low = 0, high = Number.MAX_SAFE_INTEGER): number {
  const number = asNumber(value, name, low, high);
  if (!Number.isInteger(number)) throw malformed(`"${name}" must be a whole number`);
  return number;
}

export function asId(value: unknown, name: string): bigint {
  return typeof value === "bigint" && value >= 0n ? value : BigInt(asInteger(value, name));
}

export function asVec3(value: unknown, name: string): Vec3 {
  const [x, y, z] = asArray(value, name, 3);
  return [asNumber(x, name), asNumber(y, name), asNumber(z, name)];
}

export function asBytes(value: unknown, name: string): Uint8Array {
  if (!(value instanceof Uint8Array)) throw malformed(`"${name}" must be binary`);
  return value;
}

/** An aligned copy of whole items of `width` 32-bit words. */
export function asWords(value: unknown, name: string, width: number): Int32Array {
  const bytes = asBytes(value, name);
  if (bytes.length % (4 * width) !== 0) throw malformed(`"${name}" must hold items of ${width} words`);
  return new Int32Array(new Uint8Array(bytes).buffer);
}

/** The same words as floats, all finite. */
export function finiteFloats(words: Int32Array, name: string): Float32Array {
  const exponent = 0x7f800000;
  for (const word of words)
    if ((word & exponent) === exponent) throw malformed(`"${name}" holds a number that is not finite`);
  return new Float32Array(words.buffer);
}

export function asFloats(value: unknown, name: string, count?: number): Float32Array {
  const floats = finiteFloats(asWords(value, name, 1), name);
  if (count !== undefined && floats.length !== count) throw malformed(`"${name}" must hold ${count} floats`);
  return floats;
}
