// A coded tree's joints and packing. The reference is proto/wire/coded_wood.c.
import { MAX_LEVELS } from "../types.js";
import type { Vec3 } from "../types.js";
import { Words, ZERO, addScaled, axesAlong, dot, length, moved, readSteps } from "./coded_geometry.js";
import type { Segment } from "./coded_geometry.js";
import type { RangeDecoder } from "./range_decoder.js";

const PACKING_STEP = 1.5e-4;

interface Joint extends Segment {
  readonly parent: number;
  readonly zone: number;
  readonly continues: boolean;
  readonly baseRoot: number;
  readonly tipRoot: number;
}

/** Of a joint and all that grows from it. */
class Sums {
  reachM = 0;
  joints = 0;
  tips = 0;
  endsM = ZERO;
  tipsM = ZERO;
  tipsM2 = 0;
  hasChild = false;
  isContinued = false;
}

function readJoints(coded: RangeDecoder, count: number, stepM: number, rootStep: number): Joint[] {
  const joints: Joint[] = [];
  let [level, lastFork, lastFirstRoot] = [0, 0, 0];
  for (let i = 0; i < count; i++) {
    level += coded.integer("level");
    const follows = coded.flag("follows", joints.at(-1)?.continues ?? false);
    const parent = follows ? i - 1 : lastFork + coded.integer("fork");
    coded.require(parent >= -1 && parent < i && level >= 0 && level < MAX_LEVELS);
    if (parent !== i - 1) lastFork = parent;
    const on = parent < 0 ? { level: -1, zone: 0, tipM: ZERO, steps: ZERO, tipRoot: 0 } : joints[parent];
    const zone = on.zone + coded.integer("zone");
    const continues = on.level === level;
    const baseM = coded.flag("at_tip", continues)
      ? on.tipM
      : moved(on.tipM, axesAlong(on.steps), readSteps(coded, "base", false), stepM);
    const steps = addScaled(continues ? on.steps : ZERO, readSteps(coded, "tip", continues), 1);
    const baseRoot =
      (continues ? on.tipRoot : lastFirstRoot) + rootStep * coded.integer("base_root", continues);
    const tipRoot = baseRoot + rootStep * coded.integer("tip_root", continues);
    if (!continues) lastFirstRoot = baseRoot;
    const tipM = addScaled(baseM, steps, stepM);
    joints.push({ parent, level, zone, continues, baseM, tipM, steps, baseRoot, tipRoot });
  }
  return joints;
}

function sumSubtrees(joints: readonly Joint[], stepM: number): Sums[] {
  const sums = joints.map(() => new Sums());
  for (let i = joints.length - 1; i >= 0; i--) {
    const [{ parent, continues, baseM, tipM, steps }, own] = [joints[i], sums[i]];
    own.reachM = Math.max(own.reachM, Math.max(length(steps), 1) * stepM);
    own.joints++;
    own.endsM = addScaled(own.endsM, tipM, 1);
    if (!own.hasChild) [own.tips, own.tipsM, own.tipsM2] = [1, tipM, dot(tipM, tipM)];
    if (parent < 0) continue;
    const up = sums[parent];
    up.hasChild = true;
    up.isContinued ||= continues;
    up.reachM = Math.max(up.reachM, own.reachM + length(addScaled(baseM, joints[parent].baseM, -1)));
    up.joints += own.joints;
    up.endsM = addScaled(up.endsM, own.endsM, 1);
    up.tips += own.tips;
    up.tipsM = addScaled(up.tipsM, own.tipsM, 1);
    up.tipsM2 += own.tipsM2;
  }
  return sums;
}

/** Returns the table of joints, and how readily each one leans. */
function readLeans(coded: RangeDecoder, joints: readonly Joint[], sums: readonly Sums[], leanStep: number) {
  const table = new Words(17 * joints.length);
  const sweeps: Vec3[] = [];
  const pliancies = joints.map(({ parent, level, zone, baseM, tipM, baseRoot, tipRoot }, i) => {
    const before = parent < 0 ? ZERO : sweeps[parent];
    const arm = axesAlong(addScaled(sums[i].endsM, baseM, -sums[i].joints));
    const step = leanStep / sums[i].reachM;
    sweeps.push(moved(before, arm, readSteps(coded, "lean", sums[i].hasChild), step));
    const lean = addScaled(sweeps[i], before, -1);
    table.integers.set([parent, level, zone], 17 * i);
    table.floats.set([...baseM, ...tipM, baseRoot ** 2, tipRoot ** 2, ...lean, ...sweeps[i]], 17 * i + 3);
    return length(lean) + 0.25 * step;
  });
  return { table, pliancies };
}

function readPacking(
  coded: RangeDecoder,
  joints: readonly Joint[],
  sums: readonly Sums[],
  pliancies: readonly number[],
  leafLengthM: number,
): Words {
  const table = new Words(3 * joints.length);
  const branches = new Int32Array(MAX_LEVELS);
  const [starts, yields] = [new Int32Array(joints.length), new Float64Array(joints.length)];
  const allTips = sums.filter(({ hasChild }) => !hasChild).length;
  joints.forEach(({ parent, level, continues, baseM }, i) => {
    const { tips, tipsM, tipsM2, hasChild, isContinued } = sums[i];
    const branch = continues ? table.integers[3 * parent] : isContinued ? branches[level]++ : -1;
    table.integers[3 * i] = branch + coded.integer("branch");
    const woodM2 = tipsM2 - 2 * dot(tipsM, baseM) + tips * dot(baseM, baseM);
    const leverM = Math.sqrt(Math.max(woodM2, tips * leafLengthM ** 2) / allTips) + 1e-6;
    const ownBend = Math.exp(PACKING_STEP * coded.integer("own_bend", hasChild)) / leverM;
    table.floats[3 * i + 2] = ownBend;
    starts[i] = continues ? starts[parent] : i;
    yields[starts[i]] += pliancies[i] / ownBend;
  });
  for (let i = 0; i < joints.length; i++)
    if (table.integers[3 * i] >= 0)
      table.floats[3 * i + 1] =
        (pliancies[i] / yields[starts[i]]) * Math.exp(PACKING_STEP * coded.integer("branch_bend"));
  return table;
}

export function readWood(coded: RangeDecoder, count: number) {
  const [stepM, rootStep, leanStep, leafLengthM] = [
    coded.float(),
    coded.float(),
    coded.float(),
    coded.float(),
  ];
  const joints = readJoints(coded, count, stepM, rootStep);
  const sums = sumSubtrees(joints, stepM);
  const { table, pliancies } = readLeans(coded, joints, sums, leanStep);
  const packing = readPacking(coded, joints, sums, pliancies, leafLengthM);
  return { segments: joints as readonly Segment[], joints: table.bytes, packing: packing.bytes };
}
