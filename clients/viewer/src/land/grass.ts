import {
  BufferAttribute,
  DoubleSide,
  DynamicDrawUsage,
  Frustum,
  Group,
  InstancedBufferAttribute,
} from "three";
import { InstancedBufferGeometry, Matrix4, Mesh, MeshLambertMaterial, Sphere, Vector2, Vector3 } from "three";
import type { PerspectiveCamera } from "three";

import { randomStream } from "./noise.js";
import { splice } from "./splice.js";
import { TERRAIN_GLSL } from "./terrain.js";
import type { Terrain } from "./terrain.js";

const PATCH_M = 4;
const PATCH_BLADES = 6400;
const BLADES_IN_TUFT = 5;
const TIERS = 8;
const REACH_M = 64;
/** At a density of 1, every blade is drawn out to this distance. Beyond it they thin, and widen. */
const FULL_M = 6.5;
const MOST_PATCHES = (2 * (REACH_M / PATCH_M) + 1) ** 2;
const GUST_REPEAT_M = 46;

/** Across, and along, a blade of three triangles. */
const OUTLINE = [-1, 0, 1, 0, -0.8, 0.6, 0.8, 0.6, 0, 1];
const TRIANGLES = [0, 1, 2, 2, 1, 3, 2, 3, 4];

const VERTEX = {
  common: /* glsl */ `
    ${TERRAIN_GLSL}
    attribute vec4 blade; // x and z in the patch, rank, a random number
    attribute vec2 corner;
    uniform vec2 wind, airMoved;
    uniform float fullDistance, timeS;
    varying vec3 vBlade;
    varying float vSky;`,
  beginnormal_vertex: /* glsl */ `
    // Each patch is the same one, shifted round by its own amount.
    vec2 root = corner + mod(blade.xy + fract(corner.yx * vec2(0.137, 0.291) + corner * 0.073) * 4.0, ${PATCH_M}.0);
    vec3 ground = groundAt(root), foot = vec3(root.x, ground.x, root.y);
    Sward sward = swardAt(root);
    vec4 dice = fract(blade.w * vec4(1.0, 37.0, 191.0, 877.0));
    float away = distance(foot, cameraPosition), share = min(pow2(fullDistance / away), 1.0);
    float kept = ${PATCH_BLADES}.0 * share * (1.0 - 0.93 * sward.litter);
    float grown = saturate(4.0 * (1.0 - blade.z / kept)) * smoothstep(${REACH_M}.0, ${0.7 * REACH_M}, away);

    float bloom = step(0.975, dice.w) * step(0.56, textureLod(noise, root / 31.0, 0.0).a) * step(away, 30.0);
    float seeding = step(dice.w, 0.035);
    float height = mix(0.16, 0.46, sward.lushness) * (0.5 + 0.7 * dice.x + 0.8 * max(seeding, 0.6 * bloom)) * grown;
    float along = position.y, width = 0.0055 * pow(share, -0.42) * grown;
    // A flower is a blade with a thin stalk and a wide, bright head.
    if (bloom > 0.0) {
      width *= along > 0.0 ? 2.2 : 0.0;
      along = 0.93 + 0.1 * along;
    }

    float speed = length(wind);
    float gust = 2.6 * max(textureLod(noise, root / ${GUST_REPEAT_M}.0 - airMoved, 1.0).r - 0.22, 0.0);
    float nod = sin(PI2 * (timeS * (1.0 + floor(dice.z * 8.0) / 8.0) + dice.x));
    vec2 facing = vec2(cos(PI2 * dice.y), sin(PI2 * dice.y));
    vec2 lean = facing * (0.15 + 0.6 * dice.z) + 1.7 * wind / (speed + 6.0) * gust * (1.0 + 0.25 * nod);
    vec3 reach = normalize(vec3(lean.x * along, 1.0, lean.y * along)) * along * height;
    vec3 drawn = foot + reach + vec3(-facing.y, 0.0, facing.x) * position.x * width;
    objectNormal = normalize(vec3(0.45 * facing.x - ground.y, 1.0, 0.45 * facing.y - ground.z));

    vBlade = sward.colour * (0.8 + 0.5 * dice.z) * mix(0.42, 1.4, along);
    vBlade = mix(vBlade, vec3(0.46, 0.4, 0.17), along * (0.75 * seeding + 0.1 * gust * speed / (speed + 3.0)));
    if (bloom > 0.0) vBlade = dice.y < 0.55 ? vec3(0.85, 0.85, 0.78) : vec3(0.9, 0.66, 0.05);
    vSky = 1.0 - 0.45 * sward.canopy;`,
  begin_vertex: "transformed = drawn;",
};

const FRAGMENT = {
  common: "varying vec3 vBlade;\nvarying float vSky;",
  color_fragment: "diffuseColor.rgb = max(vBlade, 0.0);",
  normal_fragment_begin: "normal = normalize(vNormal);",
  aomap_fragment: "reflectedLight.indirectDiffuse *= saturate(vSky);",
};

/** One patch of blades. Each later pass adds a blade to every tuft, so any first few cover it evenly. */
function patchAttributes() {
  const random = randomStream(3);
  const tufts = Array.from({ length: PATCH_BLADES / BLADES_IN_TUFT }, () => [random(), random()]);
  const [positions, blades, indices]: number[][] = [[], [], []];
  for (let rank = 0; rank < PATCH_BLADES; rank++) {
    const blade = [...tufts[rank % tufts.length].map((at) => PATCH_M * at + 0.05 * random()), rank, random()];
    indices.push(...TRIANGLES.map((corner) => positions.length / 3 + corner));
    for (let i = 0; i < OUTLINE.length; i += 2) {
      positions.push(OUTLINE[i], OUTLINE[i + 1], 0);
      blades.push(...blade);
    }
  }
  return {
    position: new BufferAttribute(new Float32Array(positions), 3),
    blade: new BufferAttribute(new Float32Array(blades), 4),
    index: new BufferAttribute(new Uint16Array(indices), 1),
  };
}

/** Blades around the eye that bow as gusts cross them. They are decoration: the daemon knows none of them. */
export class Grass extends Group {
  readonly #terrain: Terrain;
  readonly #tiers: InstancedBufferGeometry[] = [];
  readonly #uniforms = {
    wind: { value: new Vector2() },
    airMoved: { value: new Vector2() },
    fullDistance: { value: FULL_M },
    timeS: { value: 0 },
  };

  constructor(terrain: Terrain) {
    super();
    this.#terrain = terrain;
    const material = new MeshLambertMaterial({ name: "grass", side: DoubleSide });
    splice(material, { ...terrain.uniforms, ...this.#uniforms }, VERTEX, FRAGMENT);
    const { position, blade, index } = patchAttributes();
    for (let tier = 0; tier < TIERS; tier++) {
      const corner = new InstancedBufferAttribute(new Float32Array(2 * MOST_PATCHES), 2);
      const geometry = new InstancedBufferGeometry().setIndex(index);
      // Without a normal attribute three would shade flat. The shader replaces its value.
      geometry.setAttribute("position", position).setAttribute("normal", position);
      geometry.setAttribute("blade", blade).setAttribute("corner", corner.setUsage(DynamicDrawUsage));
      geometry.setDrawRange(0, TRIANGLES.length * (PATCH_BLADES >> tier));
      this.#tiers.push(geometry);
      this.add(Object.assign(new Mesh(geometry, material), { frustumCulled: false, receiveShadow: true }));
    }
  }

  blow(windMS: Vector2, airM: Vector2, timeS: number): void {
    const moved = this.#uniforms.airMoved.value.addScaledVector(airM, 1 / GUST_REPEAT_M);
    moved.set(moved.x % 1, moved.y % 1);
    this.#uniforms.wind.value.copy(windMS);
    this.#uniforms.timeS.value = timeS % 64;
  }

  /** Lays patches over the ground in view, each with as many blades as its nearest corner needs. */
  follow(camera: PerspectiveCamera, density: number): void {
    const fullM = (this.#uniforms.fullDistance.value = FULL_M * Math.sqrt(density));
    const toClip = new Matrix4().multiplyMatrices(camera.projectionMatrix, camera.matrixWorldInverse);
    const frustum = new Frustum().setFromProjectionMatrix(toClip);
    const patch = new Sphere(new Vector3(), 0.85 * PATCH_M);
    const { x: firstXM, z: firstZM } = camera.position
      .clone()
      .subScalar(REACH_M)
      .divideScalar(PATCH_M)
      .floor()
      .multiplyScalar(PATCH_M);
    for (const tier of this.#tiers) tier.instanceCount = 0;
    for (let zM = firstZM; zM <= firstZM + 2 * REACH_M; zM += PATCH_M)
      for (let xM = firstXM; xM <= firstXM + 2 * REACH_M; xM += PATCH_M) {
        patch.center.set(xM + PATCH_M / 2, 0, zM + PATCH_M / 2);
        patch.center.y = this.#terrain.heightM(patch.center.x, patch.center.z);
        const distanceM = Math.max(patch.distanceToPoint(camera.position), fullM);
        if (distanceM > REACH_M || !frustum.intersectsSphere(patch)) continue;
        const tier = this.#tiers[Math.min(Math.floor(2 * Math.log2(distanceM / fullM)), TIERS - 1)];
        tier.attributes.corner.setXY(tier.instanceCount++, xM, zM);
      }
    for (const tier of this.#tiers) tier.attributes.corner.needsUpdate = true;
  }
}
