import { DoubleSide, DynamicDrawUsage, InstancedMesh, Matrix4, MeshLambertMaterial } from "three";
import { PlaneGeometry, Quaternion, Vector3 } from "three";
import type { MeshStandardMaterial } from "three";

import type { LooseLeaf } from "../types.js";

/** More than a daemon lists for one viewer. */
const MOST_LEAVES = 1024;
/** Keeps a landed leaf from flickering through the ground. */
const LIFT_M = 0.02;

/** The loose leaves of one model, as cards. */
export class LooseLeaves extends InstancedMesh<PlaneGeometry, MeshLambertMaterial> {
  readonly #matrix = new Matrix4();
  readonly #stalkM = new Vector3();
  readonly #rotation = new Quaternion();
  readonly #sizeM = new Vector3();

  constructor({ map, alphaTest }: MeshStandardMaterial) {
    // Turned over, since a leaf's texture has its stalk at v = 1.
    const card = new PlaneGeometry().rotateX(Math.PI).translate(0, 0.5, 0);
    super(card, new MeshLambertMaterial({ map, alphaTest, side: DoubleSide }), MOST_LEAVES);
    this.instanceMatrix.setUsage(DynamicDrawUsage);
    this.frustumCulled = false;
    this.receiveShadow = true;
    this.begin();
  }

  begin(): void {
    this.count = 0;
    this.visible = false;
  }

  push({ positionM, rotation, lengthM, widthM }: LooseLeaf): void {
    if (this.count === MOST_LEAVES) return;
    this.#stalkM.fromArray(positionM).y += LIFT_M;
    this.#matrix.compose(this.#stalkM, this.#rotation.set(...rotation), this.#sizeM.set(widthM, lengthM, 1));
    this.setMatrixAt(this.count++, this.#matrix);
    this.instanceMatrix.needsUpdate = this.visible = true;
  }

  override dispose(): void {
    this.geometry.dispose();
    this.material.dispose();
    super.dispose();
  }
}
