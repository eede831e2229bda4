import { BufferAttribute, BufferGeometry, MeshStandardMaterial, SkinnedMesh, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

import { malformed } from "../error.js";
import { mix } from "../pose/algebra.js";
import type { Model } from "../types.js";
import type { Crown } from "./crown.js";

const LEAF_MATERIAL = 1;

/** What the adapter takes from one of the daemon's GLBs. */
export interface ModelMesh {
  readonly wood: BufferGeometry;
  readonly bark: MeshStandardMaterial;
  readonly leaf: MeshStandardMaterial | undefined;
}

function jointOpenness({ joints }: Model, crown: Crown): Float32Array {
  const [baseM, outward] = [new Vector3(), new Vector3()];
  return new Float32Array(joints.count).map((_, i) =>
    crown.openness(baseM.fromArray(joints.baseM, 3 * i), outward),
  );
}

/** The wood, with its skin packed into one attribute beside the shade of the crown. */
function woodGeometry(source: BufferGeometry, openness: Float32Array): BufferGeometry {
  const { position, normal, uv, color, skinIndex, skinWeight } = source.attributes;
  const skin = new BufferAttribute(new Float32Array(4 * position.count), 4);
  for (let i = 0; i < position.count; i++) {
    const [first, second, weight] = [skinIndex.getX(i), skinIndex.getY(i), skinWeight.getY(i)];
    skin.setXYZW(i, first, second, weight, mix(openness[first], openness[second], weight));
  }
  const wood = new BufferGeometry().setIndex(source.index);
  for (const [name, attribute] of Object.entries({ position, normal, uv, color, woodSkin: skin }))
    wood.setAttribute(name, attribute);
  return wood;
}

function textured(material: unknown): MeshStandardMaterial {
  if (!(material instanceof MeshStandardMaterial) || !material.map) throw malformed("a mesh has no texture");
  return material;
}

export async function readModelMesh(glb: ArrayBuffer, model: Model, crown: Crown): Promise<ModelMesh> {
  const { scene, parser } = await new GLTFLoader().parseAsync(glb, "");
  const mesh = scene.getObjectByProperty("isSkinnedMesh", true);
  if (!(mesh instanceof SkinnedMesh)) throw malformed("a mesh has no skin");
  const hasLeaves = model.leaves.count > 0;
  return {
    wood: woodGeometry(mesh.geometry as BufferGeometry, jointOpenness(model, crown)),
    bark: textured(mesh.material),
    leaf: hasLeaves ? textured(await parser.getDependency("material", LEAF_MATERIAL)) : undefined,
  };
}
