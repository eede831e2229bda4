import { BackSide, BoxGeometry, Color, Mesh, ShaderMaterial, Vector2, Vector3 } from "three";
import type { Texture } from "three";

/** An afternoon sun in the south-west, which models the crowns of the opening view from the side. */
export const TO_SUN = new Vector3(-0.76, 0.56, 0.3).normalize();
export const HAZE = "#bfd3e3";

const CLOUD_REPEAT_M = 9000;
const WIND_ALOFT = 5; // times the wind in the crowns

const VERTEX = /* glsl */ `
varying vec3 vRay;
void main() {
  vRay = position;
  gl_Position = (projectionMatrix * vec4(mat3(viewMatrix) * position, 1.0)).xyww;
}`;

const FRAGMENT = /* glsl */ `
uniform sampler2D noise;
uniform vec3 toSun, haze;
uniform vec2 drift;
varying vec3 vRay;

float cloud(vec2 at) {
  return 0.74 * texture(noise, at).r + 0.2 * texture(noise, 3.1 * at).g + 0.06 * texture(noise, 11.0 * at).b;
}

void main() {
  vec3 ray = normalize(vRay);
  float up = max(ray.y, 0.0), sunward = max(dot(ray, toSun), 0.0);
  vec3 colour = mix(vec3(0.085, 0.25, 0.66), vec3(0.33, 0.54, 0.84), exp(-3.0 * up));
  colour += vec3(1.0, 0.85, 0.6) * (0.2 * pow(sunward, 6.0) + 0.6 * pow(sunward, 90.0));
  colour += 4.0 * smoothstep(0.9994, 0.9998, sunward);

  vec2 at = 0.16 * ray.xz / (up + 0.22) - drift;
  float depth = cloud(at);
  // A cloud is bright where it thins toward the sun.
  float lit = clamp(0.72 + 5.0 * (depth - cloud(at + 0.014 * toSun.xz)) - 1.6 * (depth - 0.56), 0.0, 1.0);
  colour = mix(colour, mix(vec3(0.55, 0.62, 0.74), vec3(1.0, 0.97, 0.92), lit), smoothstep(0.52, 0.63, depth));

  gl_FragColor = vec4(mix(colour, haze, exp(-9.0 * up)), 1.0);
  #include <colorspace_fragment>
}`;

/** Blue sky, the sun and clouds that drift with the wind, meeting the haze at the horizon. */
export class Sky extends Mesh {
  readonly #drift: Vector2;

  constructor(noise: Texture) {
    const drift = new Vector2(0.13, 0.42);
    const uniforms = {
      noise: { value: noise },
      toSun: { value: TO_SUN },
      haze: { value: new Color(HAZE) },
      drift: { value: drift },
    };
    const shaders = { vertexShader: VERTEX, fragmentShader: FRAGMENT };
    super(new BoxGeometry(), new ShaderMaterial({ ...shaders, uniforms, side: BackSide, depthWrite: false }));
    this.#drift = drift;
    this.frustumCulled = false;
    // Last, so that only the pixels that show are shaded.
    this.renderOrder = 2;
  }

  blow(airM: Vector2): void {
    this.#drift.addScaledVector(airM, WIND_ALOFT / CLOUD_REPEAT_M);
  }
}
