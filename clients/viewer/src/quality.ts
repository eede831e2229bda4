export interface Quality {
  readonly name: string;
  /** The most pixels to draw; the picture is stretched to fill the page. */
  readonly pixels: number;
  readonly viewDistanceM: number;
  readonly meshQuality: number;
  /** 0 for no shadows. */
  readonly shadowMapPx: number;
  readonly shadowDistanceM: number;
  readonly grassDensity: number;
}

// prettier-ignore
export const QUALITIES: readonly Quality[] = [
  { name: "bare",   pixels: 0.1e6, viewDistanceM: 70,  meshQuality: 0.5, shadowMapPx: 0,    shadowDistanceM: 0,   grassDensity: 0.01 },
  { name: "lowest", pixels: 0.2e6, viewDistanceM: 130, meshQuality: 0.7, shadowMapPx: 0,    shadowDistanceM: 0,   grassDensity: 0.04 },
  { name: "low",    pixels: 0.6e6, viewDistanceM: 220, meshQuality: 0.7, shadowMapPx: 1024, shadowDistanceM: 60,  grassDensity: 0.12 },
  { name: "medium", pixels: 1.4e6, viewDistanceM: 380, meshQuality: 0.8, shadowMapPx: 1536, shadowDistanceM: 90,  grassDensity: 0.4 },
  { name: "high",   pixels: 2.6e6, viewDistanceM: 500, meshQuality: 1,   shadowMapPx: 2048, shadowDistanceM: 120, grassDensity: 1 },
  { name: "ultra",  pixels: 6e6,   viewDistanceM: 600, meshQuality: 1,   shadowMapPx: 4096, shadowDistanceM: 160, grassDensity: 1.5 },
];

const SLOW_S = 1 / 27;
const FAST_S = 1 / 55;
const CRAWLING_S = 1 / 7;
const WINDOW_S = 1.2;
const WINDOW_PICTURES = 3;
const FIRST_PATIENCE_WINDOWS = 2;

const REST_AFTER_S = 0.25;
const REST_S = 0.2;

/**
 * Whether a page that is still loading should put off its next picture. Between two pictures a browser takes only about
 * 128 KiB from a socket, so one that draws slowly and without a pause would need a minute for a forest's models.
 */
export function restsForLoading(pictureS: number, sincePictureS: number): boolean {
  return pictureS > REST_AFTER_S && sincePictureS < pictureS + REST_S;
}

/** Steps quality down when pictures come slowly, and up when they come fast. */
export class QualityGovernor {
  #level: number;
  #intervalsS: number[] = [];
  #fastWindows = 0;
  /** A level that proved too slow must be earned for longer each time, or quality would see-saw. */
  readonly #patienceWindows = QUALITIES.map(() => FIRST_PATIENCE_WINDOWS);
  /** Overrides the frame rate. */
  pinned: Quality | undefined;

  constructor(first: string) {
    this.#level = QUALITIES.findIndex(({ name }) => name === first);
  }

  get quality(): Quality {
    return this.pinned ?? QUALITIES[this.#level];
  }

  notePicture(intervalS: number): void {
    if (this.pinned) return;
    const intervalsS = this.#intervalsS;
    intervalsS.push(intervalS);
    if (intervalsS.length < WINDOW_PICTURES || intervalsS.reduce((a, b) => a + b) < WINDOW_S) return;
    this.#intervalsS = [];
    // The median ignores a hitch, such as a shader being compiled or the page being hidden.
    this.#judge(intervalsS.sort((a, b) => a - b)[intervalsS.length >> 1]);
  }

  #judge(typicalS: number): void {
    this.#fastWindows = typicalS < FAST_S ? this.#fastWindows + 1 : 0;
    if (typicalS > SLOW_S && this.#level > 0) {
      this.#patienceWindows[this.#level] *= 6;
      this.#level = Math.max(this.#level - (typicalS > CRAWLING_S ? 2 : 1), 0);
    } else if (this.#fastWindows >= (this.#patienceWindows.at(this.#level + 1) ?? Infinity)) {
      this.#level++;
      this.#fastWindows = 0;
    }
  }
}

/** Where to start: software rendering would take seconds over one picture at high quality. */
export function firstQuality(gl: WebGLRenderingContext | WebGL2RenderingContext): string {
  const names = gl.getExtension("WEBGL_debug_renderer_info");
  const name = String(gl.getParameter(names?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER));
  if (/swiftshader|llvmpipe|software|basic render/i.test(name)) return "lowest";
  return matchMedia("(pointer: coarse)").matches ? "medium" : "high";
}
