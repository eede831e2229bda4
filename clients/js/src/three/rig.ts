import type { DataTexture } from "three";

import { ZONES } from "../types.js";
import type { Model } from "../types.js";
import { floatTexture } from "./float_texture.js";

export const RIG_TEXELS = 3;

/** What a shader needs to lean each joint: its base with its zone and level, its lean with its parent, and its sweep. */
export function rigTexture({
  joints: { count, parent, level, zone, baseM, lean, sweep },
}: Model): DataTexture {
  const { texture, floats } = floatTexture(RIG_TEXELS * count);
  for (let joint = 0; joint < count; joint++) {
    const o = 4 * RIG_TEXELS * joint;
    [baseM, lean, sweep].forEach((vectors, i) =>
      floats.set(vectors.subarray(3 * joint, 3 * joint + 3), o + 4 * i),
    );
    floats[o + 3] = zone[joint] + ZONES * level[joint];
    floats[o + 7] = parent[joint];
  }
  return texture;
}
