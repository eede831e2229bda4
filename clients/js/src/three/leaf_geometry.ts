import {
  BufferAttribute,
  BufferGeometry,
  InterleavedBuffer,
  InterleavedBufferAttribute,
  Vector3,
} from "three";

import type { Model } from "../types.js";
import type { Crown } from "./crown.js";

const LAYOUT = { position: 3, normal: 3, uv: 2, leafRotation: 4, leafShape: 4, leafFlutter: 4 };
const STRIDE = Object.values(LAYOUT).reduce((sum, width) => sum + width);
const UV_OFFSET = LAYOUT.position + LAYOUT.normal;
/** Not the golden ratio, by which leaves are shed: a far crown would lose all of its few cards first. */
const SPACING = Math.SQRT2 - 1;

/** An order in which any first few leaves are spread evenly over the crown. */
function evenOrder(count: number): number[] {
  return Array.from({ length: count }, (_, i) => i).sort((a, b) => ((a * SPACING) % 1) - ((b * SPACING) % 1));
}

function leafVertex({ leaves }: Model, crown: Crown, leaf: number, rank: number): number[] {
  const stalkM = new Vector3().fromArray(leaves.positionM, 3 * leaf);
  const outward = new Vector3();
  const openness = crown.openness(stalkM, outward);
  // Light falls on the crown as a whole, as well as on each bough.
  const fromAxis = stalkM.clone().sub(crown.centreM).setY(0).normalize();
  outward.addScaledVector(fromAxis, 0.5).normalize();
  return [
    ...stalkM,
    ...outward,
    ...[0, 0],
    ...leaves.rotation.subarray(4 * leaf, 4 * leaf + 4),
    ...[leaves.sizeM[2 * leaf], leaves.sizeM[2 * leaf + 1], leaves.joint[leaf], openness],
    ...[leaves.flutterHz[leaf], leaves.flutterPhase[leaf], leaf, rank],
  ];
}

/** A card for each leaf, with its four corners at the stalk until the shader spreads them. */
export function leafGeometry(model: Model, crown: Crown): BufferGeometry {
  const { count } = model.leaves;
  const vertices = new Float32Array(4 * STRIDE * count);
  const indices = count * 4 < 0xffff ? new Uint16Array(6 * count) : new Uint32Array(6 * count);
  evenOrder(count).forEach((leaf, rank) => {
    const vertex = leafVertex(model, crown, leaf, rank);
    const first = 4 * rank;
    for (let corner = 0; corner < 4; corner++) {
      vertex[UV_OFFSET] = corner & 1;
      vertex[UV_OFFSET + 1] = 1 - (corner >> 1);
      vertices.set(vertex, STRIDE * (first + corner));
    }
    indices.set([first, first + 1, first + 3, first, first + 3, first + 2], 6 * rank);
  });
  const geometry = new BufferGeometry().setIndex(new BufferAttribute(indices, 1));
  const buffer = new InterleavedBuffer(vertices, STRIDE);
  let offset = 0;
  for (const [name, width] of Object.entries(LAYOUT)) {
    geometry.setAttribute(name, new InterleavedBufferAttribute(buffer, width, offset));
    offset += width;
  }
  return geometry;
}
