// The table with which the GPU leans the levels that the CPU has not posed.
//
// With the first n levels posed, a joint rides on its nearest posed ancestor (its carrier), and the joints
// between them displace it. To first order that displacement is linear in the load, so two vectors hold it.
import { Vector3 } from "three";
import type { DataTexture } from "three";

import type { Model } from "../types.js";
import { floatTexture } from "./float_texture.js";

export const RIG_TEXELS = 3;
const EAST = new Vector3(1, 0, 0);
const SOUTH = new Vector3(0, 0, 1);

/** Writes the sway for a unit load along x and the carrier; along z and the softness; the pivot and zone. */
function writeJoint(model: Model, joint: number, posedLevels: number, out: Float32Array, o: number): void {
  const { parent, level, zone, baseM, tipM, lean } = model.joints;
  const [alongX, alongZ, armM, own, term] = Array.from({ length: 5 }, () => new Vector3());
  // Skin weights peak at a segment's middle, so values there blend into a smooth curve.
  const middleM = new Vector3().fromArray(baseM, 3 * joint).lerp(term.fromArray(tipM, 3 * joint), 0.5);
  const exposure = Math.max(model.zoneExposure[zone[joint]], 1e-3);
  let [carrier, root, softness, reach] = [joint, joint, 0, 0];
  for (; carrier >= 0 && level[carrier] >= posedLevels; root = carrier, carrier = parent[carrier]) {
    own.fromArray(lean, 3 * carrier).multiplyScalar((model.zoneExposure[zone[carrier]] / exposure) ** 2);
    armM.subVectors(middleM, term.fromArray(baseM, 3 * carrier));
    alongX.add(term.crossVectors(own, EAST).cross(armM));
    alongZ.add(term.crossVectors(own, SOUTH).cross(armM));
    softness += own.lengthSq() * armM.length();
    reach += own.length() * armM.length();
  }
  alongX.toArray(out, o);
  out[o + 3] = carrier;
  alongZ.toArray(out, o + 4);
  out[o + 7] = reach > 0 ? softness / reach : 0;
  term.fromArray(baseM, 3 * (carrier < 0 ? root : carrier)).toArray(out, o + 8);
  out[o + 11] = zone[joint] + 8 * level[joint];
}

/** One row of joints for each number of posed levels, from none to all. */
export function rigTexture(model: Model): DataTexture {
  const { count, inLevels } = model.joints;
  const { texture, floats } = floatTexture(RIG_TEXELS * count * inLevels.length);
  for (let levels = 0; levels < inLevels.length; levels++)
    for (let joint = 0; joint < count; joint++)
      writeJoint(model, joint, levels, floats, 4 * RIG_TEXELS * (levels * count + joint));
  return texture;
}
