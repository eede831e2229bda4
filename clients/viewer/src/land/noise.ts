import { DataTexture, LinearFilter, LinearMipmapLinearFilter, MathUtils, RepeatWrapping } from "three";

const SIZE_PX = 256;

/** Numbers from 0 to 1, the same on every visit. */
export function randomStream(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  };
}

/** Adds smooth noise that repeats after `cells`. */
function addOctave(sum: Float32Array, cells: number, weight: number, random: () => number): void {
  const lattice = Float32Array.from({ length: cells * cells }, () => random() - 0.5);
  const node = (x: number, y: number) => lattice[(y % cells) * cells + (x % cells)];
  const { lerp, smoothstep } = MathUtils;
  for (let i = 0; i < sum.length; i++) {
    const x = ((i % SIZE_PX) * cells) / SIZE_PX;
    const y = (Math.floor(i / SIZE_PX) * cells) / SIZE_PX;
    const column = Math.floor(x);
    const row = Math.floor(y);
    const across = smoothstep(x - column, 0, 1);
    const near = lerp(node(column, row), node(column + 1, row), across);
    const far = lerp(node(column, row + 1), node(column + 1, row + 1), across);
    sum[i] += weight * lerp(near, far, smoothstep(y - row, 0, 1));
  }
}

/** Four channels of unrelated fractal noise about 0.5, which tile. */
export function noiseTexture(): DataTexture {
  const random = randomStream(1);
  const bytes = new Uint8ClampedArray(4 * SIZE_PX ** 2);
  for (let channel = 0; channel < 4; channel++) {
    const sum = new Float32Array(SIZE_PX ** 2);
    for (let octave = 0; octave < 5; octave++) addOctave(sum, 6 << octave, 0.62 * 0.55 ** octave, random);
    sum.forEach((value, i) => (bytes[4 * i + channel] = 255 * (0.5 + value)));
  }
  const texture = new DataTexture(new Uint8Array(bytes.buffer), SIZE_PX, SIZE_PX);
  texture.wrapS = texture.wrapT = RepeatWrapping;
  texture.magFilter = LinearFilter;
  texture.minFilter = LinearMipmapLinearFilter;
  texture.generateMipmaps = texture.needsUpdate = true;
  return texture;
}
