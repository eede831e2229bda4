import { Frustum, Group, Matrix4, Sphere, Vector2, Vector3 } from "three";
import type { PerspectiveCamera, Ray, WebGLRenderer } from "three";

import { Client } from "../client.js";
import { clamp } from "../pose/algebra.js";
import type { Replica } from "../replica.js";
import type { Tile, Tree } from "../types.js";
import { DEFAULT_LEAF_OPACITY } from "../wire/requests.js";
import type { Visibility } from "../wire/requests.js";
import { INSTANCE } from "./batch.js";
import { COLOURINGS, forestUniforms } from "./materials.js";
import type { Colouring } from "./materials.js";
import { ModelView } from "./model_view.js";
import { PoseTexture } from "./pose_texture.js";
import { TreeView } from "./tree_view.js";
import type { Picture, Sighting } from "./tree_view.js";

/** Flutter repeats this often, so time can wrap to fit a 32-bit float. */
const FLUTTER_PERIOD_S = 64;
/** How far out of view a tree can stand and still throw its shadow into it. */
const SHADOW_REACH_M = 22;

export interface ForestSettings {
  /** The error accepted, in pixels of the drawing buffer. */
  tolerancePx: number;
  /** Whether trees that others hide may be less exact. Turn it off if your picture sees through trees. */
  occlusion: boolean;
  /** The share of each leaf's rectangle that is drawn. Lower it if you thin the foliage. */
  leafOpacity: number;
  /** Trees are streamed and drawn to this distance, or to the camera's far plane. */
  viewDistanceM: number;
  /** Trees cast shadows to this distance, if the renderer has shadow maps on. */
  shadowDistanceM: number;
  /** At 0.5, each tree takes the mesh that it would at twice the distance. */
  meshQuality: number;
  /** Smooths leaves' edges. It needs multisampling, and a canvas with no alpha channel. */
  alphaToCoverage: boolean;
  colouring: Colouring;
  /** What the `visibility` colouring shows: an answer from `client.visibility()`, which the caller renews. */
  visibility: Visibility | undefined;
  /** Draws over each near soft plant the cage that is simulated. */
  cages: boolean;
  /** A tree to highlight. */
  marked: bigint | undefined;
}

/** What the last `update` prepared. */
export interface Drawn {
  readonly trees: number;
  readonly triangles: number;
  /** Models and meshes that are needed and have not arrived. */
  readonly loading: number;
}

/** What `update` reads of a WebGLRenderer. */
type Renderer = Pick<WebGLRenderer, "getDrawingBufferSize"> & { shadowMap: { enabled: boolean } };

interface TileView {
  readonly trees: TreeView[];
  /** Each tree's centre and radius, side by side, since a picture reads thousands of them. */
  readonly spheresM: number[];
  readonly bounds: Sphere;
  /** Trees whose model has not arrived. */
  waiting: readonly Tree[];
  /** Whether the tile's trees have been drawn before, or passed over. */
  known: boolean;
}

/** A live forest in a three.js scene. It brings no light, ground or sky of its own. */
export class Forest extends Group {
  readonly client: Client;
  readonly settings: ForestSettings;
  #drawn: Drawn = { trees: 0, triangles: 0, loading: 0 };
  #replica: Replica | undefined;
  #tiles = new Map<Tile, TileView>();
  /** A view outlasts its tile, which is replaced when a tree is planted in it or removed. */
  readonly #trees = new WeakMap<Tree, TreeView>();
  #pictures = 0;
  #lastUpdateMs: number | undefined;
  readonly #ownsClient: boolean;
  readonly #models = new Map<number, ModelView>();
  readonly #poses = new PoseTexture();
  readonly #uniforms = forestUniforms(this.#poses.uniform);
  readonly #frustum = new Frustum();
  readonly #eyeM = new Vector3();
  readonly #bounds = new Sphere();
  readonly #widened = new Sphere();

  /** `source` is a daemon's address, or a client that the caller goes on owning. */
  constructor(source: string | Client, settings: Partial<ForestSettings> = {}) {
    super();
    this.#ownsClient = typeof source === "string";
    this.client = typeof source === "string" ? new Client(source, { softPlants: true }) : source;
    this.settings = {
      tolerancePx: 2,
      occlusion: true,
      leafOpacity: DEFAULT_LEAF_OPACITY,
      viewDistanceM: 500,
      shadowDistanceM: 100,
      meshQuality: 1,
      alphaToCoverage: false,
      colouring: "natural",
      visibility: undefined,
      cages: false,
      marked: undefined,
      ...settings,
    };
  }

  get drawn(): Drawn {
    return this.#drawn;
  }

  /** Call before each render. Reports the camera to the daemon, advances the clock and poses the trees. */
  update(camera: PerspectiveCamera, renderer: Renderer): void {
    const nowMs = performance.now();
    const elapsedS = (nowMs - (this.#lastUpdateMs ?? nowMs)) / 1000;
    this.#lastUpdateMs = nowMs;
    const { replica } = this.client;
    const viewDistanceM = clamp(Math.min(this.settings.viewDistanceM, camera.far), 1, 4000);
    const focalPx = this.#aim(camera, renderer.getDrawingBufferSize(new Vector2()), viewDistanceM);
    const moment = replica.moment(this.client.advance(elapsedS));
    this.#follow(replica);
    this.#setUniforms(replica, moment.timeS);
    const picture = {
      number: ++this.#pictures,
      moment,
      streamed: new Set(Array.from(moment.streamed(), (id) => this.#viewOf(replica, id))),
      damage: replica.damage,
      poses: this.#poses,
      elapsedS,
      focalPx,
      meshQuality: this.settings.meshQuality,
      tolerancePx: this.settings.tolerancePx,
      viewDistanceM,
      withLeaves: replica.latestFrame?.leaves !== "off",
      withCages: this.settings.cages,
      eyeM: this.#eyeM,
      visibility: this.settings.colouring === "visibility" ? this.settings.visibility : undefined,
      instance: new Float32Array(INSTANCE.floats),
      windMS: new Float64Array(3),
    };
    this.#draw(replica, picture, renderer.shadowMap.enabled ? this.settings.shadowDistanceM : -Infinity);
  }

  /** The nearest tree along a ray in the scene, such as a Raycaster's. */
  pick(ray: Ray): Tree | undefined {
    const local = ray.clone().applyMatrix4(this.matrixWorld.clone().invert());
    let nearest: Tree | undefined;
    let nearestM = this.settings.viewDistanceM;
    for (const tile of this.#tiles.values())
      for (const candidate of tile.trees) {
        if (candidate.bounds.distanceToPoint(local.origin) > nearestM) continue;
        const distanceM = candidate.distanceAlong(local);
        if (distanceM < nearestM) [nearest, nearestM] = [candidate.tree, distanceM];
      }
    return nearest;
  }

  /** Frees what the GPU holds, and closes the client if the forest made it. */
  override dispose(): void {
    this.#forget();
    this.#poses.dispose();
    if (this.#ownsClient) this.client.close();
  }

  /** Finds the camera in the forest's own frame, and tells the daemon. Returns the focal length. */
  #aim(camera: PerspectiveCamera, sizePx: Vector2, viewDistanceM: number): number {
    this.updateWorldMatrix(true, false);
    camera.updateWorldMatrix(true, false);
    const toForest = this.matrixWorld.clone().invert().multiply(camera.matrixWorld);
    const toClip = new Matrix4().multiplyMatrices(camera.projectionMatrix, toForest.clone().invert());
    this.#frustum.setFromProjectionMatrix(toClip, camera.coordinateSystem, camera.reversedDepth);
    const fovDeg = clamp(camera.getEffectiveFOV(), 0.1, 170);
    this.client.setCamera({
      eyeM: this.#eyeM.setFromMatrixPosition(toForest).toArray(),
      forward: new Vector3(0, 0, -1).transformDirection(toForest).toArray(),
      up: new Vector3(0, 1, 0).transformDirection(toForest).toArray(),
      fovDeg,
      widthPx: Math.max(sizePx.x, 1),
      heightPx: Math.max(sizePx.y, 1),
      viewDistanceM,
      tolerancePx: this.settings.tolerancePx,
      occlusion: this.settings.occlusion,
      leafOpacity: this.settings.leafOpacity,
    });
    return sizePx.y / (2 * Math.tan((fovDeg * Math.PI) / 360));
  }

  #viewOf(replica: Replica, id: bigint): TreeView | undefined {
    const tree = replica.trees.get(id);
    return tree && this.#trees.get(tree);
  }

  #forget(): void {
    for (const view of this.#models.values()) view.dispose();
    this.#models.clear();
    this.#tiles.clear();
  }

  /** Keeps a view for each of the replica's models and tiles. */
  #follow(replica: Replica): void {
    if (replica !== this.#replica) this.#forget();
    this.#replica = replica;
    const modelsBefore = this.#models.size;
    for (const [id, model] of replica.models)
      if (!this.#models.has(id)) {
        const view = new ModelView(model, this.client, this.#uniforms);
        this.#models.set(id, view);
        this.add(view);
      }
    const tiles = new Map<Tile, TileView>();
    for (const tile of replica.tiles()) {
      const held = this.#tiles.get(tile);
      const view = held ?? {
        trees: [],
        spheresM: [],
        bounds: new Sphere(),
        waiting: tile.trees,
        known: false,
      };
      if (!held || this.#models.size > modelsBefore) this.#plant(view);
      tiles.set(tile, view);
    }
    this.#tiles = tiles;
  }

  #plant(tile: TileView): void {
    for (const tree of tile.waiting) {
      const model = this.#models.get(tree.model);
      if (!model) continue;
      const view = this.#trees.get(tree) ?? new TreeView(tree, model);
      this.#trees.set(tree, view);
      tile.trees.push(view);
      tile.spheresM.push(...view.bounds.center, view.bounds.radius);
      tile.bounds.union(view.bounds);
    }
    tile.waiting = tile.waiting.filter((tree) => !this.#models.has(tree.model));
  }

  #setUniforms(replica: Replica, timeS: number): void {
    const { colouring, marked } = this.settings;
    const markedTree = marked === undefined ? undefined : replica.trees.get(marked);
    this.#uniforms.timeS.value = timeS % FLUTTER_PERIOD_S;
    this.#uniforms.colouring.value = COLOURINGS.indexOf(colouring);
    this.#uniforms.markedFoot.value.fromArray(markedTree?.positionM ?? [1e30, 0, 0]);
  }

  #mayShade(bounds: Sphere, shadowDistanceM: number): boolean {
    return (
      bounds.distanceToPoint(this.#eyeM) < shadowDistanceM &&
      this.#frustum.intersectsSphere(this.#widened.set(bounds.center, bounds.radius + SHADOW_REACH_M))
    );
  }

  /** Returns how many of the tile's trees are seen. */
  #drawTile(tile: TileView, picture: Picture, shadowDistanceM: number): number {
    const inSight = this.#frustum.intersectsSphere(tile.bounds);
    const shades = this.#mayShade(tile.bounds, shadowDistanceM);
    let count = 0;
    const bounds = this.#bounds;
    if (inSight || shades || !tile.known)
      for (let i = 0; i < tile.trees.length; i++) {
        bounds.center.fromArray(tile.spheresM, 4 * i);
        bounds.radius = tile.spheresM[4 * i + 3];
        const distanceM = bounds.center.distanceTo(this.#eyeM);
        if (distanceM >= picture.viewDistanceM) continue;
        const view = tile.trees[i];
        const seen = inSight && this.#frustum.intersectsSphere(bounds);
        const casts = shades && this.#mayShade(bounds, shadowDistanceM);
        if (!seen) view.settle();
        if ((seen || casts) && view.draw(picture, { distanceM, seen, casts }) && seen) count++;
      }
    tile.known = tile.waiting.length === 0;
    return count;
  }

  /** Pieces and loose leaves stray from their tiles, so they are culled on their own. */
  #drawFallen(replica: Replica, picture: Picture, shadowDistanceM: number): void {
    const sight = (bounds: Sphere): Sighting => {
      const distanceM = bounds.center.distanceTo(this.#eyeM);
      const near = distanceM < picture.viewDistanceM;
      const seen = near && this.#frustum.intersectsSphere(bounds);
      return { distanceM, seen, casts: near && this.#mayShade(bounds, shadowDistanceM) };
    };
    for (const [id, damage] of replica.damage) this.#viewOf(replica, id)?.drawPieces(picture, damage, sight);
    if (picture.withLeaves)
      for (const leaf of replica.looseLeaves(picture.moment.tick))
        this.#models.get(leaf.model)?.addLoose(leaf);
  }

  #draw(replica: Replica, picture: Picture, shadowDistanceM: number): void {
    const drawn = { trees: 0, triangles: 0, loading: 0 };
    const missing = new Set<number>();
    this.#poses.begin();
    for (const view of this.#models.values()) view.begin();
    for (const tile of this.#tiles.values()) {
      drawn.trees += this.#drawTile(tile, picture, shadowDistanceM);
      for (const tree of tile.waiting) if (!replica.leavesOut(tree.model)) missing.add(tree.model);
    }
    this.#drawFallen(replica, picture, shadowDistanceM);
    for (const view of this.#models.values()) {
      drawn.triangles += view.end(this.settings.alphaToCoverage);
      drawn.loading += view.loading;
    }
    this.#drawn = { ...drawn, loading: drawn.loading + missing.size };
  }
}
