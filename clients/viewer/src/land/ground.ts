import {
  CanvasTexture,
  Mesh,
  MeshLambertMaterial,
  PlaneGeometry,
  RepeatWrapping,
  SRGBColorSpace,
} from "three";
import type { Vector3 } from "three";

import { randomStream } from "./noise.js";
import { splice } from "./splice.js";
import { TERRAIN_GLSL } from "./terrain.js";
import type { Terrain } from "./terrain.js";

const FINE_M = 4;
const COARSE_M = 16;
const FINE_LINES = 24;
const COARSE_LINES = 38;
const LITTER_PX = 512;

/** Dead leaves and needles on soil, in a square that tiles. */
function litterTexture(): CanvasTexture {
  const canvas = Object.assign(document.createElement("canvas"), { width: LITTER_PX, height: LITTER_PX });
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  if (!pen) throw new Error("This browser cannot draw on a canvas.");
  const random = randomStream(2);
  pen.fillStyle = "#33281b";
  pen.fillRect(0, 0, LITTER_PX, LITTER_PX);
  for (let i = 0; i < 5200; i++) {
    const [x, y, angleRad] = [LITTER_PX * random(), LITTER_PX * random(), Math.PI * random()];
    const lengthPx = 4 + 6 * random();
    const widthPx = random() < 0.3 ? 0.7 : 0.55 * lengthPx;
    pen.fillStyle = `hsl(${24 + 22 * random()} ${24 + 22 * random()}% ${15 + i / 450 + 16 * random()}%)`;
    const copies = (at: number) =>
      at < 10 ? [at, at + LITTER_PX] : at > LITTER_PX - 10 ? [at, at - LITTER_PX] : [at];
    for (const copyX of copies(x))
      for (const copyY of copies(y)) {
        pen.beginPath();
        pen.ellipse(copyX, copyY, lengthPx, widthPx, angleRad, 0, 2 * Math.PI);
        pen.fill();
      }
  }
  const texture = new CanvasTexture(canvas);
  texture.wrapS = texture.wrapT = RepeatWrapping;
  texture.colorSpace = SRGBColorSpace;
  return texture;
}

/** A sheet whose lines are close near its middle and wider beyond, with a last one far out in the haze. */
function sheet(): PlaneGeometry {
  const half = FINE_LINES + COARSE_LINES + 1;
  const offsetM = (line: number) => {
    const out = Math.abs(Math.round(line));
    const fine = Math.min(out, FINE_LINES);
    return Math.sign(line) * (out === half ? 3000 : fine * FINE_M + (out - fine) * COARSE_M);
  };
  const geometry = new PlaneGeometry(2 * half, 2 * half, 2 * half, 2 * half).rotateX(-Math.PI / 2);
  const { position } = geometry.attributes;
  for (let i = 0; i < position.count; i++)
    position.setXYZ(i, offsetM(position.getX(i)), 0, offsetM(position.getZ(i)));
  return geometry;
}

const VERTEX = {
  common: `${TERRAIN_GLSL}\nvarying vec2 vPlace;`,
  beginnormal_vertex: /* glsl */ `
    vPlace = (modelMatrix * vec4(position, 1.0)).xz;
    vec3 ground = groundAt(vPlace);
    objectNormal = normalize(vec3(-ground.y, 1.0, -ground.z));`,
  begin_vertex: "transformed.y = ground.x;",
};

const FRAGMENT = {
  common: `${TERRAIN_GLSL}\nvarying vec2 vPlace;\nuniform sampler2D litter;`,
  color_fragment: /* glsl */ `
    Sward sward = swardAt(vPlace);
    vec4 grain = texture(noise, vPlace / 1.3);
    // Near the eye the turf is seen between blades, in their shade.
    float depth = mix(0.55, 0.9, smoothstep(4.0, 45.0, length(vViewPosition)));
    vec3 turf = sward.colour * depth * (0.45 + 1.1 * grain.r);
    float bare = smoothstep(0.3, 0.7, 0.85 * sward.litter + 0.9 * (grain.g - 0.5));
    diffuseColor.rgb = mix(turf, texture(litter, vPlace / 2.6).rgb, bare);`,
  aomap_fragment: /* glsl */ `
    reflectedLight.indirectDiffuse *= 1.0 - 0.45 * sward.canopy;
    // Past the shadow maps, the canopy stands in for its shadows.
    float unmapped = smoothstep(0.75 * shadowDistance, shadowDistance + 0.01, vViewPosition.z);
    reflectedLight.directDiffuse *= 1.0 - 0.9 * unmapped * smoothstep(0.05, 0.6, sward.canopy);`,
};

export class Ground extends Mesh {
  readonly shadowDistanceM;

  constructor(terrain: Terrain) {
    const material = new MeshLambertMaterial({ name: "ground" });
    const shadowDistance = { value: 0 };
    const uniforms = { ...terrain.uniforms, litter: { value: litterTexture() }, shadowDistance };
    const common = `${FRAGMENT.common}\nuniform float shadowDistance;`;
    splice(material, uniforms, VERTEX, { ...FRAGMENT, common });
    super(sheet(), material);
    this.shadowDistanceM = shadowDistance;
    this.frustumCulled = false;
    this.receiveShadow = true;
    this.renderOrder = 1;
  }

  /** Moves by whole cells, so that the surface does not swim. */
  follow(eyeM: Vector3): void {
    this.position.copy(eyeM).divideScalar(COARSE_M).round().multiplyScalar(COARSE_M).setY(0);
  }
}
