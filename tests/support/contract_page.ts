// Runs in a page. Measures what a Forest draws against the exact pose, and against the full simulation.
import { Client } from "sough";
import type { Encoding, Pose, StreamOptions, Tree } from "sough";
import { Forest } from "sough/three";
import { PerspectiveCamera, Quaternion, Vector2, Vector3 } from "three";
import type { BufferGeometry } from "three";

import { VertexReader, batchesWith, tipGeometry } from "./read_back.js";
import type { Batch } from "./read_back.js";

const [WIDTH_PX, HEIGHT_PX, FOV_DEG] = [1920, 1080, 60];
const FOCAL_PX = HEIGHT_PX / (2 * Math.tan((FOV_DEG * Math.PI) / 360));
const SCREEN = {
  getDrawingBufferSize: (size: Vector2) => size.set(WIDTH_PX, HEIGHT_PX),
  shadowMap: { enabled: false },
};

/** One tree at one tick. Each error is an RMS in pixels, as the contract defines it. */
export interface Measured {
  tree: number;
  detail: number;
  tolerancePx: number;
  /** Whether it took its lean from the model's table. */
  isBlended: boolean;
  /** Of the drawn tips from the exact pose. */
  ownPx: number;
  /** Of the drawn tips, and of the exact pose's, from the full simulation. NaN if that was not given. */
  drawnPx: number;
  streamPx: number;
}

/** By tree id, the far end of every segment: 3 numbers each. */
export type Baked = Partial<Record<string, number[]>>;

function treeOf(client: Client, { geometry }: Batch, instance: number): Tree {
  const place = geometry.attributes.treePlace;
  const tree = [...client.replica.trees.values()].find(
    ({ positionM }) => positionM[0] === place.getX(instance) && positionM[2] === place.getZ(instance),
  );
  if (!tree) throw new Error("an instance stands where there is no tree");
  return tree;
}

function isBlended({ geometry }: Batch, instance: number): boolean {
  return geometry.hasAttribute("treeBlend") && geometry.attributes.treeBlend.getX(instance) >= 0;
}

/** The point `offsetM` from a transform of a pose. */
function carried(transforms: Float64Array, index: number, offsetM: Vector3): Vector3 {
  const rotation = new Quaternion().fromArray(transforms, 8 * index + 4);
  return offsetM.applyQuaternion(rotation).add(new Vector3().fromArray(transforms, 8 * index));
}

function skinnedWood({ attributes }: BufferGeometry, { model, joints }: Pose, scale: number): Vector3[] {
  const { position, woodSkin } = attributes;
  return Array.from({ length: position.count }, (_, i) => {
    const [first, second] = [woodSkin.getX(i), woodSkin.getY(i)].map((joint) => {
      const armM = new Vector3().fromBufferAttribute(position, i);
      armM.sub(new Vector3().fromArray(model.joints.baseM, 3 * joint));
      return carried(joints, joint, armM.multiplyScalar(scale));
    });
    return first.lerp(second, woodSkin.getZ(i));
  });
}

function leafCorners({ attributes }: BufferGeometry, pose: Pose, scale: number): Vector3[] {
  const { uv, leafShape, leafFlutter } = attributes;
  const leaves = pose.leaves();
  return Array.from({ length: uv.count }, (_, i) => {
    const cornerM = new Vector3((uv.getX(i) - 0.5) * leafShape.getY(i), (1 - uv.getY(i)) * leafShape.getX(i));
    return carried(leaves, leafFlutter.getZ(i), cornerM.multiplyScalar(scale));
  });
}

/** A Forest seen from the origin, looking north, with occlusion off so that every tree counts. */
export class Gauge {
  readonly #reader = new VertexReader();
  readonly #camera = new PerspectiveCamera(FOV_DEG, WIDTH_PX / HEIGHT_PX, 0.2, 4000);
  #forest: Forest | undefined;

  get forest(): Forest {
    if (!this.#forest) throw new Error("the gauge has not joined a daemon");
    return this.#forest;
  }

  async join(address: string, encoding: Encoding): Promise<void> {
    this.#forest?.client.close();
    this.#forest?.dispose();
    const client = new Client(address, { encoding, reconnect: false });
    this.#forest = new Forest(client, { occlusion: false, viewDistanceM: 4000 });
    this.#camera.position.set(0, 1.7, 0);
    await client.next("welcome");
  }

  /** Moves the daemon's clock on, and returns its tick. */
  step(ticks: number, tolerancePx: number, options: StreamOptions = {}): Promise<number> {
    const { client, settings } = this.forest;
    settings.tolerancePx = tolerancePx;
    client.setOptions(options);
    this.forest.update(this.#camera, SCREEN);
    return client.step(ticks);
  }

  async measureTips(tick: number, baked: Baked = {}): Promise<Measured[]> {
    const { client } = await this.#draw(tick);
    const measured = new Map<bigint, Measured>();
    for (const { batch, model } of batchesWith(this.forest, "woodSkin")) {
      const parents = new Set(model.joints.parent);
      const tips = [...model.joints.parent.keys()].filter((joint) => !parents.has(joint));
      const tipsOf = (endsM: ArrayLike<number>) => tips.map((tip) => new Vector3().fromArray(endsM, 3 * tip));
      this.#reader.read(batch, tipGeometry(model, tips), this.#camera).forEach((drawn, instance) => {
        const { id } = treeOf(client, batch, instance);
        const pose = this.#pose(id, tick);
        const [exact, full] = [tipsOf(pose.tipsM()), tipsOf(baked[String(id)] ?? [])];
        measured.set(id, {
          tree: Number(id),
          detail: pose.detail,
          tolerancePx: client.replica.latestFrame?.tolerancePx ?? NaN,
          isBlended: isBlended(batch, instance),
          ownPx: this.#errorPx(drawn, exact),
          drawnPx: this.#errorPx(drawn, full),
          streamPx: this.#errorPx(exact, full),
        });
      });
    }
    return [...measured.values()];
  }

  /** For each instance, the error from the exact pose of its mesh's own vertices. Thinned crowns are left out. */
  async measureMeshes(tick: number, part: "wood" | "leaves"): Promise<{ triangles: number; px: number }[]> {
    const { client } = await this.#draw(tick);
    return batchesWith(this.forest, part === "wood" ? "woodSkin" : "leafShape").flatMap(
      ({ batch, model }) => {
        const { geometry } = batch;
        const isThinned = (instance: number) =>
          geometry.attributes.treeLook.getY(instance) < model.leaves.count;
        if (part === "leaves" && geometry.drawRange.count < 6 * model.leaves.count) return [];
        return this.#reader.read(batch, geometry, this.#camera).flatMap((drawn, instance) => {
          if (part === "leaves" && isThinned(instance)) return [];
          const { id, scale } = treeOf(client, batch, instance);
          const exact = (part === "wood" ? skinnedWood : leafCorners)(geometry, this.#pose(id, tick), scale);
          return { triangles: geometry.drawRange.count / 3, px: this.#errorPx(drawn, exact) };
        });
      },
    );
  }

  async #draw(tick: number): Promise<Forest> {
    const { forest } = this;
    forest.client.advance = () => tick;
    for (;;) {
      forest.update(this.#camera, SCREEN);
      if (forest.drawn.loading === 0) return forest;
      await new Promise(requestAnimationFrame);
    }
  }

  #pose(id: bigint, tick: number): Pose {
    const pose = this.forest.client.pose(id, tick);
    if (!pose) throw new Error(`tree ${id} is drawn, and has no pose`);
    return pose;
  }

  #errorPx(drawn: Vector3[], wanted: Vector3[]): number {
    const eyeM = this.#camera.position;
    const sum = wanted.reduce(
      (sum, pointM, i) =>
        sum + pointM.distanceToSquared(drawn[i]) / Math.max(pointM.distanceToSquared(eyeM), 1),
      0,
    );
    return FOCAL_PX * Math.sqrt(sum / wanted.length);
  }
}
