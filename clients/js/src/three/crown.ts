import { Box3, Sphere, Vector3 } from "three";

import type { Model } from "../types.js";

const CELLS = 20;
const RAYS = 14;
const RAY_STEPS = [1, 2, 3, 4.5, 6.5];
/** Of a card's area: its texture is part empty, and it is seen from every angle. */
const BLOCKING_SHARE = 0.3;

/** A model's size, and how much of the sky its leaves hide from each point. */
export class Crown {
  /** Holds the tree as it sways. */
  readonly bounds = new Sphere();
  readonly heightM: number;
  readonly centreM = new Vector3();
  readonly leafLengthM: number;
  readonly #box: Box3;
  readonly #cellM: number;
  /** The optical depth across each cell. */
  readonly #depths = new Float32Array(CELLS ** 3);
  /** A spiral over the sky, and a little below the horizon. */
  readonly #rays = Array.from({ length: RAYS }, (_, i) =>
    new Vector3().setFromSphericalCoords(1, Math.acos(1 - (1.45 * (i + 0.5)) / RAYS), 2.39996 * i),
  );

  constructor({ joints, leaves }: Model) {
    this.#box = new Box3().setFromArray(joints.tipM).expandByPoint(new Vector3());
    this.heightM = this.#box.max.y;
    this.#box.getBoundingSphere(this.bounds).radius *= 1.05;
    this.#box.expandByScalar(0.05 * this.bounds.radius);
    this.#cellM = Math.max(...this.#box.getSize(new Vector3()).toArray(), 1e-3) / CELLS;
    const stalkM = new Vector3();
    let totalLengthM = 0;
    for (let i = 0; i < leaves.count; i++) {
      const { x, y, z } = stalkM.fromArray(leaves.positionM, 3 * i);
      const areaM2 = leaves.sizeM[2 * i] * leaves.sizeM[2 * i + 1];
      const cell = this.#cellAt(x, y, z);
      if (cell >= 0) this.#depths[cell] += (BLOCKING_SHARE * areaM2) / this.#cellM ** 2;
      this.centreM.addScaledVector(stalkM, 1 / leaves.count);
      totalLengthM += leaves.sizeM[2 * i];
    }
    this.leafLengthM = totalLengthM / Math.max(leaves.count, 1);
  }

  /** The share of the sky that reaches a point. `outward` gets the mean direction from which it comes. */
  openness({ x, y, z }: Vector3, outward: Vector3): number {
    let open = 0;
    outward.set(0, 0, 0);
    for (const ray of this.#rays) {
      let depth = 0;
      for (const step of RAY_STEPS) {
        const reachM = step * this.#cellM;
        const cell = this.#cellAt(x + reachM * ray.x, y + reachM * ray.y, z + reachM * ray.z);
        if (cell >= 0) depth += this.#depths[cell];
      }
      const light = Math.exp(-depth);
      open += light / RAYS;
      outward.addScaledVector(ray, light);
    }
    outward.normalize();
    return open;
  }

  #cellAt(xM: number, yM: number, zM: number): number {
    const x = Math.floor((xM - this.#box.min.x) / this.#cellM);
    const y = Math.floor((yM - this.#box.min.y) / this.#cellM);
    const z = Math.floor((zM - this.#box.min.z) / this.#cellM);
    return Math.min(x, y, z) < 0 || Math.max(x, y, z) >= CELLS ? -1 : (x * CELLS + y) * CELLS + z;
  }
}
