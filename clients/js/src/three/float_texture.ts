import { DataTexture, FloatType, RGBAFormat } from "three";

export const TEXTURE_WIDTH = 1024;

/** At least `texels` of four floats each, which a shader reads by number with `texelAt`. */
export function floatTexture(texels: number): { texture: DataTexture; floats: Float32Array } {
  const rows = Math.max(Math.ceil(texels / TEXTURE_WIDTH), 1);
  const floats = new Float32Array(4 * TEXTURE_WIDTH * rows);
  const texture = new DataTexture(floats, TEXTURE_WIDTH, rows, RGBAFormat, FloatType);
  texture.needsUpdate = true;
  return { texture, floats };
}
