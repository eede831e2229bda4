// What draws a soft plant: its own mesh, its cages, and the table with which the GPU leans them.
import { BufferAttribute, BufferGeometry, MeshStandardMaterial, SkinnedMesh, Vector3 } from "three";
import type { DataTexture, Ray } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

import { shiftNodes } from "../pose/cage.js";
import type { Cage, Model } from "../types.js";
import { floatTexture } from "./float_texture.js";

export interface SoftPart {
  readonly shape: BufferGeometry;
  readonly material: MeshStandardMaterial;
}

/** Under names of our own, so that three does not skin it too. */
function tied(shape: BufferGeometry): BufferGeometry {
  const { skinIndex, skinWeight } = shape.attributes;
  if (!shape.hasAttribute("normal")) shape.computeVertexNormals();
  return shape
    .deleteAttribute("skinIndex")
    .deleteAttribute("skinWeight")
    .setAttribute("tieJoints", skinIndex)
    .setAttribute("tieWeights", skinWeight);
}

export async function readSoftParts(glb: ArrayBuffer): Promise<SoftPart[]> {
  const { scene } = await new GLTFLoader().parseAsync(glb, "");
  return scene
    .getObjectsByProperty("isSkinnedMesh", true)
    .flatMap((mesh) =>
      mesh instanceof SkinnedMesh && mesh.material instanceof MeshStandardMaterial
        ? [{ shape: tied(mesh.geometry as BufferGeometry), material: mesh.material }]
        : [],
    );
}

/** One level's edges, each a triangle with no width, to be drawn as a wire frame. */
export function cageGeometry({ joints }: Model, { edges }: Cage, level: number): BufferGeometry {
  const corners: number[] = [];
  for (let i = 0; i < edges.length; i += 2)
    if (joints.level[edges[i]] === level) corners.push(edges[i], edges[i + 1], edges[i]);
  const each = (value: (joint: number) => number) =>
    new BufferAttribute(
      new Float32Array(4 * joints.count).map((_, i) => (i % 4 ? 0 : value(i / 4))),
      4,
    );
  return new BufferGeometry()
    .setIndex(corners)
    .setAttribute("position", new BufferAttribute(joints.baseM, 3))
    .setAttribute("normal", new BufferAttribute(new Float32Array(3 * joints.count).fill(1), 3))
    .setAttribute(
      "tieJoints",
      each((joint) => joint),
    )
    .setAttribute(
      "tieWeights",
      each(() => 1),
    );
}

/** Two texels for each node: its whole shift for a unit load along x, and along z. */
export function leanTexture({ joints: { count } }: Model, cage: Cage): DataTexture {
  const { texture, floats } = floatTexture(2 * count);
  [0, 2].forEach((axis, texel) => {
    const shiftsM = new Float32Array(3 * count).map(
      (_, i) => cage.lean[9 * Math.floor(i / 3) + 3 * axis + (i % 3)],
    );
    shiftNodes(cage, count, shiftsM);
    for (let joint = 0; joint < count; joint++)
      floats.set(shiftsM.subarray(3 * joint, 3 * joint + 3), 8 * joint + 4 * texel);
  });
  return texture;
}

/** How far along a ray in the model's frame it meets the surface at rest, or Infinity. */
export function distanceToSurfaceM({ verticesM, triangles }: Cage, ray: Ray): number {
  const [a, b, c, hit] = Array.from({ length: 4 }, () => new Vector3());
  let nearestM = Infinity;
  for (let i = 0; i < triangles.length; i += 3) {
    [a, b, c].forEach((corner, k) => corner.fromArray(verticesM, 3 * triangles[i + k]));
    if (ray.intersectTriangle(a, b, c, false, hit)) nearestM = Math.min(nearestM, hit.distanceTo(ray.origin));
  }
  return nearestM;
}
