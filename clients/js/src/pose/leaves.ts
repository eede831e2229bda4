// Leaves: particles, with streamed hinges mixed in. three/shaders.ts states the same for the GPU.
import type { Model, TreeRecord } from "../types.js";
import { compose, rotate, turn } from "./algebra.js";
import type { Floats, Numbers } from "./algebra.js";
import { ROTATION_OFFSET, TRANSFORM_FLOATS, ride } from "./joints.js";

/** A streamed hinge is its weighted pitch and twist, how much of the particle it replaces, and its weight: one texel. */
export const HINGE_FLOATS = 4;

export function addStreamedHinges(model: Model, record: TreeRecord | undefined, share: number, out: Floats) {
  for (const { limb, weight, hinges } of record?.limbs ?? []) {
    let o = HINGE_FLOATS * model.limbs[limb].firstLeaf;
    for (let i = 0; i < hinges.length; i += 2, o += HINGE_FLOATS) {
      out[o] += share * weight * hinges[i];
      out[o + 1] += share * weight * hinges[i + 1];
      out[o + 2] += record?.isResidual ? 0 : share * weight;
      out[o + 3] += share * weight;
    }
  }
}

/** The pitch and twist of a particle, in the wind `windMS` of its own frame. */
function particle(model: Model, leaf: number, windMS: Numbers, timeS: number): [number, number] {
  const { leafYieldMS, flutterOnsetMS, flutterRad, leaves } = model;
  const speedMS = Math.hypot(windMS[0], windMS[1], windMS[2]);
  const slope = (speedMS * windMS[2]) / (leafYieldMS ** 2 + speedMS * Math.max(windMS[1], 0));
  const excessMS = speedMS - flutterOnsetMS;
  const amplitude = excessMS > 0 ? (flutterRad * excessMS) / (speedMS + flutterOnsetMS) : 0;
  const phaseRad = 2 * Math.PI * ((timeS * leaves.flutterHz[leaf] + leaves.flutterPhase[leaf]) % 1);
  const pitch = (2 * slope) / (1 + Math.sqrt(1 + slope * slope)) - (amplitude * Math.cos(phaseRad)) / 2;
  return [pitch, amplitude * Math.sin(phaseRad)];
}

/** Every leaf's transform. `joints` and the zones' `windsMS` share a frame. */
export function poseLeaves(
  model: Model,
  scale: number,
  joints: Numbers,
  windsMS: Numbers,
  streamed: Numbers,
  timeS: number,
): Float64Array {
  const { count, joint, positionM, rotation } = model.leaves;
  const out = new Float64Array(TRANSFORM_FLOATS * count);
  const localMS = new Float64Array(3);
  for (let leaf = 0; leaf < count; leaf++) {
    const o = TRANSFORM_FLOATS * leaf + ROTATION_OFFSET;
    const twig = TRANSFORM_FLOATS * joint[leaf] + ROTATION_OFFSET;
    const r = 4 * leaf;
    ride(model, scale, joints, joint[leaf], positionM, 3 * leaf, out, TRANSFORM_FLOATS * leaf);
    compose(out, o, joints, twig, rotation[r], rotation[r + 1], rotation[r + 2], rotation[r + 3]);

    const w = 3 * model.joints.zone[joint[leaf]];
    const inverse = [-out[o], -out[o + 1], -out[o + 2], out[o + 3]];
    rotate(localMS, 0, inverse, 0, windsMS[w], windsMS[w + 1], windsMS[w + 2]);
    const [freePitch, freeTwist] = particle(model, leaf, localMS, timeS);
    const h = HINGE_FLOATS * leaf;
    const pitch = streamed[h] + (1 - streamed[h + 2]) * freePitch;
    const twist = streamed[h + 1] + (1 - streamed[h + 2]) * freeTwist;
    turn(out, o, out, o, pitch, twist, (pitch * twist) / 2);
  }
  return out;
}
