import type { Replica, Tile } from "sough";
import { DataTexture, FloatType, LinearFilter, RedFormat, Vector3 } from "three";

const TILE_CELLS = 16;
const TILES = 22;
const NODES = TILES * TILE_CELLS + 1;
const CANOPY_RADIUS_M = 7.5;
const REFRESH_S = 0.4;

/** The ground's height, slope, shade and colour, for the shaders of whatever lies on it. */
export const TERRAIN_GLSL = /* glsl */ `
uniform highp sampler2D heights;
uniform sampler2D canopy, noise;
uniform vec3 terrainFrame; // the first node's x and z, and the size of a cell

vec2 nodeAt(vec2 at) {
  return clamp((at - terrainFrame.xy) / terrainFrame.z, 0.0, ${NODES - 1}.0 - 1e-3);
}

// The height, and its slope along x and z.
vec3 groundAt(vec2 at) {
  vec2 node = nodeAt(at), share = fract(node);
  ivec2 i = ivec2(node);
  float a = texelFetch(heights, i, 0).r, b = texelFetch(heights, i + ivec2(1, 0), 0).r;
  float c = texelFetch(heights, i + ivec2(0, 1), 0).r, d = texelFetch(heights, i + 1, 0).r;
  return vec3(mix(mix(a, b, share.x), mix(c, d, share.x), share.y),
              vec2(mix(b - a, d - c, share.y), mix(c - a, d - b, share.x)) / terrainFrame.z);
}

struct Sward {
  vec3 colour;
  float canopy, litter, lushness;
};

// Meadow in the open, and fallen leaves under the crowns.
Sward swardAt(vec2 at) {
  vec4 broad = textureLod(noise, at / 110.0, 0.0), fine = textureLod(noise, at / 19.0, 0.0);
  float shade = textureLod(canopy, (nodeAt(at) + 0.5) / ${NODES}.0, 0.0).r;
  vec3 colour = mix(vec3(0.085, 0.17, 0.03), vec3(0.19, 0.26, 0.05), smoothstep(0.3, 0.7, fine.r));
  colour = mix(colour, vec3(0.33, 0.3, 0.095), 0.8 * smoothstep(0.48, 0.72, 0.6 * broad.g + 0.4 * fine.b));
  float litter = smoothstep(0.35, 0.85, shade + 1.1 * (fine.g - 0.5) + 0.6 * (broad.r - 0.5));
  return Sward(colour, shade, litter, smoothstep(0.25, 0.75, 0.5 * (broad.b + fine.a)));
}
`;

/** Carries known heights into the gaps along each line, from both ends. */
function spread(heightsM: Float32Array, lineStride: number, step: number): void {
  for (let line = 0; line < NODES; line++) {
    const first = line * lineStride;
    const last = first + (NODES - 1) * step;
    for (let i = first + step; i <= last; i += step)
      if (Number.isNaN(heightsM[i])) heightsM[i] = heightsM[i - step];
    for (let i = last - step; i >= first; i -= step)
      if (Number.isNaN(heightsM[i])) heightsM[i] = heightsM[i + step];
  }
}

/** The tiles around the eye, gathered into two textures: heights, and the shade of the canopy. */
export class Terrain {
  readonly #heightsM = new Float32Array(NODES ** 2);
  readonly #canopy = new Uint8Array(NODES ** 2);
  readonly #frame = new Vector3(0, 0, 4);
  #tiles = new Set<Tile>();
  #ageS = Infinity;
  #stale = false;
  readonly uniforms;

  constructor(noise: DataTexture) {
    const heights = new DataTexture(this.#heightsM, NODES, NODES, RedFormat, FloatType);
    const canopy = new DataTexture(this.#canopy, NODES, NODES, RedFormat);
    canopy.magFilter = canopy.minFilter = LinearFilter;
    heights.needsUpdate = canopy.needsUpdate = true;
    this.uniforms = {
      heights: { value: heights },
      canopy: { value: canopy },
      noise: { value: noise },
      terrainFrame: { value: this.#frame },
    };
  }

  /** Whether tiles have come that the textures do not show yet. */
  get stale(): boolean {
    return this.#stale;
  }

  /** The height at the nearest node. It is level past the last tile. */
  heightM(xM: number, zM: number): number {
    const node = (offsetM: number) => Math.min(Math.max(Math.round(offsetM / this.#frame.z), 0), NODES - 1);
    return this.#heightsM[node(zM - this.#frame.y) * NODES + node(xM - this.#frame.x)];
  }

  follow(replica: Replica, eyeM: Vector3, elapsedS: number): void {
    const tiles = [...replica.tiles()];
    this.#ageS += elapsedS;
    this.#stale = tiles.some((tile) => !this.#tiles.has(tile));
    if (!replica.welcome || !this.#stale || this.#ageS < REFRESH_S) return;
    const { tileM, groundM } = replica.welcome;
    const corner = (eye: number) => (Math.round(eye / tileM) - TILES / 2) * tileM;
    this.#frame.set(corner(eyeM.x), corner(eyeM.z), tileM / TILE_CELLS);
    this.#tiles = new Set(tiles);
    this.#ageS = 0;
    this.#heightsM.fill(NaN);
    this.#canopy.fill(0);
    for (const tile of tiles) this.#addTile(tile, tileM);
    spread(this.#heightsM, NODES, 1);
    spread(this.#heightsM, 1, NODES);
    if (Number.isNaN(this.#heightsM[0])) this.#heightsM.fill(groundM);
    this.uniforms.heights.value.needsUpdate = this.uniforms.canopy.value.needsUpdate = true;
  }

  #addTile({ x, z, groundM, trees }: Tile, tileM: number): void {
    const column = Math.round(x - this.#frame.x / tileM) * TILE_CELLS;
    const row = Math.round(z - this.#frame.y / tileM) * TILE_CELLS;
    if (Math.min(column, row) < 0 || Math.max(column, row) + TILE_CELLS >= NODES) return;
    const width = TILE_CELLS + 1;
    for (let i = 0; i < width; i++)
      this.#heightsM.set(groundM.subarray(i * width, (i + 1) * width), (row + i) * NODES + column);
    for (const { positionM, scale } of trees)
      this.#addShade(positionM[0], positionM[2], CANOPY_RADIUS_M * scale);
  }

  #addShade(xM: number, zM: number, radiusM: number): void {
    const cellM = this.#frame.z;
    const [x, z, reach] = [(xM - this.#frame.x) / cellM, (zM - this.#frame.y) / cellM, radiusM / cellM];
    for (let row = Math.max(Math.ceil(z - reach), 0); row < Math.min(z + reach, NODES); row++)
      for (let column = Math.max(Math.ceil(x - reach), 0); column < Math.min(x + reach, NODES); column++) {
        const cover = 0.55 * Math.max(1 - ((column - x) ** 2 + (row - z) ** 2) / reach ** 2, 0);
        this.#canopy[row * NODES + column] += cover * (255 - this.#canopy[row * NODES + column]);
      }
  }
}
