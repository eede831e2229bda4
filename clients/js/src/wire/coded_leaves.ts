// A coded tree's leaves. The reference is proto/wire/coded_leaves.c.
import { MAX_LEVELS } from "../types.js";
import type { Vec3 } from "../types.js";
import { Words, ZERO, addScaled, axesAlong, cross, moved, readSteps, scaled } from "./coded_geometry.js";
import type { Axes, Segment } from "./coded_geometry.js";
import type { RangeDecoder } from "./range_decoder.js";

const [AT_TIP, ELSEWHERE] = [0, 2];
const PHASE_STEP = 1 / 256;
const FLUTTER_PERIOD_S = 64;
const SPLITMIX_STEP = 0x9e3779b97f4a7c15n;

function turnedAbout([, side, over]: Axes, angleRad: number): Vec3 {
  return addScaled(scaled(over, Math.cos(angleRad)), side, Math.sin(angleRad));
}

/** The rotation that takes Y to `y` and Z to `z`. */
function rotationOf(y: Vec3, z: Vec3): number[] {
  const x = cross(y, z);
  // Each row is the quaternion times one of its own parts. The largest is the most exact.
  const rows = [
    [1 + x[0] - y[1] - z[2], x[1] + y[0], x[2] + z[0], y[2] - z[1]],
    [x[1] + y[0], 1 - x[0] + y[1] - z[2], y[2] + z[1], z[0] - x[2]],
    [x[2] + z[0], y[2] + z[1], 1 - x[0] - y[1] + z[2], x[1] - y[0]],
    [y[2] - z[1], z[0] - x[2], x[1] - y[0], 1 + x[0] + y[1] + z[2]],
  ];
  const best = rows.reduce((most, row, i) => (row[i] > rows[most][most] ? i : most), 0);
  return rows[best].map((part) => (0.5 * part) / Math.sqrt(rows[best][best]));
}

function readRotation(coded: RangeDecoder, twig: Axes, place: number, stepRad: number): number[] {
  const tiltRad = stepRad * coded.integer("tilt", place);
  const out = Math.sin(tiltRad);
  const azimuthRad = (stepRad / (Math.abs(out) + stepRad / 2)) * coded.integer("azimuth");
  const leaf = axesAlong(addScaled(scaled(twig[0], Math.cos(tiltRad)), turnedAbout(twig, azimuthRad), out));
  return rotationOf(leaf[0], turnedAbout(leaf, stepRad * coded.integer("roll")));
}

function readPlaces(coded: RangeDecoder, count: number, segments: readonly Segment[], table: Words): void {
  const [stepM, turnStepRad, sizeStep, lengthM, widthM] = Array.from({ length: 5 }, () => coded.float());
  const levelJoints = new Uint32Array(MAX_LEVELS);
  let [joint, place, logWidth, sameJoint, positionM] = [0, AT_TIP, 0, false, ZERO];
  for (let i = 0; i < count; i++) {
    const level = coded.integer("leaf_level", (sameJoint ? 3 : 0) + place);
    coded.require(level >= 0 && level <= MAX_LEVELS);
    sameJoint = level === 0;
    if (!sameJoint) joint = levelJoints[level - 1] += coded.integer("joint_step", level - 1);
    coded.require(joint >= 0 && joint < segments.length);
    const { baseM, tipM, steps } = segments[joint];
    const twig = axesAlong(steps);
    place = coded.integer("place", (sameJoint ? 3 : 0) + place);
    coded.require(place >= AT_TIP && place <= ELSEWHERE);
    if (place === AT_TIP) positionM = tipM;
    else if (place === ELSEWHERE)
      positionM = moved(sameJoint ? positionM : baseM, twig, readSteps(coded, "offset", sameJoint), stepM);
    table.integers[12 * i] = joint;
    table.floats.set(positionM, 12 * i + 1);
    table.floats.set(readRotation(coded, twig, place, turnStepRad), 12 * i + 4);
    logWidth += sizeStep * coded.integer("width", sameJoint);
    table.floats[12 * i + 8] = lengthM * Math.exp(logWidth + sizeStep * coded.integer("length", place));
    table.floats[12 * i + 9] = widthM * Math.exp(logWidth);
  }
}

/** SplitMix64's output number `index`, from 0. */
function splitMix(seed: bigint, index: number): bigint {
  let bits = BigInt.asUintN(64, seed + BigInt(index + 1) * SPLITMIX_STEP);
  bits = BigInt.asUintN(64, (bits ^ (bits >> 30n)) * 0xbf58476d1ce4e5b9n);
  bits = BigInt.asUintN(64, (bits ^ (bits >> 27n)) * 0x94d049bb133111ebn);
  return bits ^ (bits >> 31n);
}

function readFlutters(coded: RangeDecoder, count: number, table: Words): void {
  const seed = splitMix(splitMix(BigInt(count), 0), 0);
  const drawn = (index: number) => Number(splitMix(seed, index) >> 40n) / 2 ** 24;
  const [isDrawn, leastCycles, spreadCycles] = [coded.bits(1), coded.float(), coded.float()];
  for (let i = 0, draw = -1; i < count; i++) {
    if (isDrawn) draw += 1 + coded.integer("draw");
    coded.require(!isDrawn || (draw >= 0 && draw < count));
    table.floats[12 * i + 11] = isDrawn ? drawn(2 * draw + 1) : PHASE_STEP * coded.integer("phase");
    const guess = Math.floor(leastCycles + spreadCycles * (isDrawn ? drawn(2 * draw) : 0) + 0.5);
    table.floats[12 * i + 10] = (guess + coded.integer("cycles")) / FLUTTER_PERIOD_S;
  }
}

export function readCodedLeaves(
  coded: RangeDecoder,
  count: number,
  segments: readonly Segment[],
): Uint8Array {
  const table = new Words(12 * count);
  if (count === 0) return table.bytes;
  readPlaces(coded, count, segments, table);
  readFlutters(coded, count, table);
  return table.bytes;
}
