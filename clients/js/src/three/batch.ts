import { DynamicDrawUsage, InstancedBufferGeometry, InstancedInterleavedBuffer } from "three";
import { InterleavedBufferAttribute, Mesh } from "three";
import type { BufferGeometry } from "three";

import type { Coat } from "./materials.js";

const ATTRIBUTES = ["treePlace", "treeRotation", "treeMotion", "treeLook", "treePart", "treeBlend"];

/** Where each value lies in an instance. shaders.ts reads all but the last four at a time. */
export const INSTANCE = {
  position: 0,
  scale: 3,
  rotation: 4,
  windX: 8,
  windZ: 9,
  poseTexel: 10,
  posedLevels: 11,
  fade: 12,
  leavesDrawn: 13,
  detail: 14,
  hingeTexel: 15,
  cutTexel: 16,
  shedShare: 17,
  footX: 18,
  footZ: 19,
  blend: 20,
  shownShare: 24,
  floats: 25,
} as const;

/** Shadows take cheaper meshes, and come from trees out of sight too, so each pass has its own batches. */
export type Pass = "seen" | "shadow";

/** One draw call: the first `triangles` of a shape, for each tree that is added for this picture. */
export class Batch extends Mesh<InstancedBufferGeometry> {
  #instances = new InstancedInterleavedBuffer(new Float32Array(0), INSTANCE.floats);
  #count = 0;

  constructor(
    readonly shape: BufferGeometry,
    readonly triangles: number,
    coat: Coat,
    pass: Pass,
  ) {
    super(new InstancedBufferGeometry(), coat.seen);
    this.customDepthMaterial = coat.shadow;
    this.frustumCulled = false;
    this.matrixAutoUpdate = false;
    this.receiveShadow = true;
    this.castShadow = pass === "shadow";
    if (pass === "shadow") {
      // Three has no way to draw an object into shadow maps alone.
      this.onBeforeRender = () => (this.geometry.instanceCount = 0);
      this.onAfterRender = () => (this.geometry.instanceCount = this.#count);
    }
    this.#reserve(16);
  }

  begin(): void {
    this.#count = 0;
  }

  push(instance: Float32Array): void {
    if (this.#count === this.#instances.count) this.#reserve(4 * this.#count);
    this.#instances.array.set(instance, INSTANCE.floats * this.#count++);
  }

  /** Returns the triangles to be drawn. */
  end(): number {
    this.visible = this.#count > 0;
    this.geometry.instanceCount = this.#count;
    this.#instances.clearUpdateRanges();
    this.#instances.addUpdateRange(0, INSTANCE.floats * this.#count);
    this.#instances.needsUpdate = true;
    return this.#count * this.triangles;
  }

  /** The shape's vertices are not where the shader draws them. Forest.pick() finds trees. */
  override raycast(): void {
    return;
  }

  /** Three fixes a geometry's greatest instance count when it first draws it, so growth needs a new one. */
  #reserve(count: number): void {
    const floats = new Float32Array(INSTANCE.floats * count);
    floats.set(this.#instances.array);
    this.#instances = new InstancedInterleavedBuffer(floats, INSTANCE.floats).setUsage(DynamicDrawUsage);
    // Detached first, since disposal would free the buffers that other batches share.
    for (const name of Object.keys(this.shape.attributes)) this.geometry.deleteAttribute(name);
    this.geometry.setIndex(null).dispose();

    this.geometry = new InstancedBufferGeometry().setIndex(this.shape.index);
    this.geometry.setDrawRange(0, 3 * this.triangles);
    for (const [name, attribute] of Object.entries(this.shape.attributes))
      this.geometry.setAttribute(name, attribute);
    ATTRIBUTES.forEach((name, i) =>
      this.geometry.setAttribute(name, new InterleavedBufferAttribute(this.#instances, 4, 4 * i)),
    );
    this.geometry.setAttribute(
      "treeShownShare",
      new InterleavedBufferAttribute(this.#instances, 1, INSTANCE.shownShare),
    );
  }
}
