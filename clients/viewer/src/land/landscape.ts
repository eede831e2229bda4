import type { Client } from "sough";
import { Fog, HemisphereLight, Scene, Vector2 } from "three";
import type { PerspectiveCamera } from "three";
import { SunLight } from "three/addons/lights/SunLight.js";

import type { Quality } from "../quality.js";
import { Grass } from "./grass.js";
import { Ground } from "./ground.js";
import { noiseTexture } from "./noise.js";
import { HAZE, Sky, TO_SUN } from "./sky.js";
import { Terrain } from "./terrain.js";

/** All of the picture but the trees: light, haze, sky, ground and grass. */
export class Landscape extends Scene {
  readonly terrain: Terrain;
  readonly #sun = new SunLight("#ffeccb", 4.6);
  readonly #haze = new Fog(HAZE);
  readonly #sky: Sky;
  readonly #ground: Ground;
  readonly #grass: Grass;
  #timeS = 0;

  constructor() {
    super();
    const noise = noiseTexture();
    this.terrain = new Terrain(noise);
    this.#sky = new Sky(noise);
    this.#ground = new Ground(this.terrain);
    this.#grass = new Grass(this.terrain);
    this.#sun.position.copy(TO_SUN);
    Object.assign(this.#sun.shadow, { radius: 1.6, normalBias: 0.06, bias: -0.0004, intensity: 0.93 });
    this.fog = this.#haze;
    const skyLight = new HemisphereLight("#c3dbff", "#8f9160", 1.75);
    this.add(this.#sun, skyLight, this.#sky, this.#ground, this.#grass);
  }

  follow(client: Client, camera: PerspectiveCamera, quality: Quality, elapsedS: number): void {
    this.terrain.follow(client.replica, camera.position, elapsedS);
    this.#ground.follow(camera.position);
    this.#grass.follow(camera, quality.grassDensity);
    this.#blow(client, camera);
    this.#light(quality);
  }

  /** Goes by the forest's clock, so that grass and clouds stop when the trees do. */
  #blow({ replica, tick }: Client, { position }: PerspectiveCamera): void {
    const timeS = tick / (replica.welcome?.tickRateHz ?? 1);
    const elapsedS = Math.min(Math.max(timeS - this.#timeS, 0), 1);
    this.#timeS = timeS;
    const [eastMS, , southMS] = replica.windMS(position.x, position.z, tick);
    const windMS = new Vector2(eastMS, southMS);
    const airM = windMS.clone().multiplyScalar(elapsedS);
    this.#sky.blow(airM);
    this.#grass.blow(windMS, airM, timeS);
  }

  #light({ viewDistanceM, shadowMapPx, shadowDistanceM }: Quality): void {
    this.#haze.near = -0.02 * viewDistanceM;
    this.#haze.far = 1.12 * viewDistanceM;
    this.#ground.shadowDistanceM.value = shadowDistanceM;
    this.#sun.castShadow = shadowMapPx > 0;
    const { shadow } = this.#sun;
    shadow.camera.far = shadowDistanceM;
    if (shadowMapPx === 0 || shadow.mapSize.x === shadowMapPx) return;
    shadow.mapSize.setScalar(shadowMapPx);
    shadow.dispose();
    shadow.map = null;
  }
}
