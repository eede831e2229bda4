// Where the camera is, and how that is written in the URL.
import type { Welcome } from "sough";
import { MathUtils, Vector3 } from "three";

export const MODES = ["walk", "fly", "orbit"] as const;
export type Mode = (typeof MODES)[number];

export const EYE_HEIGHT_M = 1.7;
export const NORMAL_FOV_DEG = 55;
const FOV_LIMITS_DEG = [1.5, 85] as const;
const FURTHEST_M = 1e6;

export interface Standpoint {
  readonly eyeM: Vector3;
  /** Clockwise from north. */
  headingDeg: number;
  pitchDeg: number;
  fovDeg: number;
  mode: Mode;
  /** From the eye to the point that it orbits. */
  orbitM: number;
}

export function keepInRange(at: Standpoint): void {
  at.eyeM.clampScalar(-FURTHEST_M, FURTHEST_M);
  at.headingDeg = MathUtils.euclideanModulo(at.headingDeg, 360);
  at.pitchDeg = MathUtils.clamp(at.pitchDeg, -89, 89);
  at.fovDeg = MathUtils.clamp(at.fovDeg, ...FOV_LIMITS_DEG);
  at.orbitM = MathUtils.clamp(at.orbitM, 1, 400);
}

export function forwardOf({ headingDeg, pitchDeg }: Standpoint): Vector3 {
  const { degToRad } = MathUtils;
  return new Vector3().setFromSphericalCoords(1, degToRad(90 - pitchDeg), degToRad(180 - headingDeg));
}

/** Just south of the origin in a wood that surrounds it, or else back from the trees; facing north. */
export function openingEyeM({ lowM, highM, groundM }: Welcome): Vector3 {
  const surrounds = lowM[0] < -15 && highM[0] > 15 && lowM[2] < -15 && highM[2] > 15;
  if (surrounds) return new Vector3(0, groundM + EYE_HEIGHT_M, 5);
  return new Vector3((lowM[0] + highM[0]) / 2, highM[1] + EYE_HEIGHT_M, highM[2] + 26);
}

function numbers(text: string | null, count: number): number[] | undefined {
  const values = text?.split(",").map((word) => (word.trim() ? Number(word) : NaN));
  return values?.length === count && values.every(Number.isFinite) ? values : undefined;
}

/** Whatever is missing or unreadable takes its default. `placed` is whether there was an eye. */
export function readStandpoint(hash: string): { at: Standpoint; placed: boolean } {
  const keys = new URLSearchParams(hash.replace(/^#/, ""));
  const eyeM = numbers(keys.get("eye"), 3);
  const [headingDeg, pitchDeg] = numbers(keys.get("look"), 2) ?? [0, 14];
  const at: Standpoint = {
    eyeM: new Vector3().fromArray(eyeM ?? [0, EYE_HEIGHT_M, 0]),
    headingDeg,
    pitchDeg,
    fovDeg: numbers(keys.get("fov"), 1)?.[0] ?? NORMAL_FOV_DEG,
    mode: MODES.find((mode) => mode === keys.get("mode")) ?? "walk",
    orbitM: numbers(keys.get("orbit"), 1)?.[0] ?? 30,
  };
  keepInRange(at);
  return { at, placed: eyeM !== undefined };
}

export function writeStandpoint(at: Standpoint): string {
  const list = (...values: number[]) => values.map((value) => Number(value.toFixed(2))).join(",");
  const place = `#eye=${list(...at.eyeM)}&look=${list(at.headingDeg, at.pitchDeg)}&fov=${list(at.fovDeg)}`;
  return `${place}&mode=${at.mode}${at.mode === "orbit" ? `&orbit=${list(at.orbitM)}` : ""}`;
}
