import { Group, Vector2, Vector4 } from "three";
import type { BufferGeometry, DataTexture } from "three";

import type { Client } from "../client.js";
import { SoughError } from "../error.js";
import type { LooseLeaf, Model } from "../types.js";
import { Batch } from "./batch.js";
import type { Pass } from "./batch.js";
import { Crown } from "./crown.js";
import { leafGeometry } from "./leaf_geometry.js";
import { LeanTable } from "./lean_table.js";
import { lineageTexture } from "./lineage.js";
import { LooseLeaves } from "./loose_leaves.js";
import { cageCoat, disposeCoat, leafCoat, softCoat, woodCoat } from "./materials.js";
import type { Coat, Uniforms } from "./materials.js";
import { readModelMesh } from "./model_mesh.js";
import type { ModelMesh } from "./model_mesh.js";
import { rigTexture } from "./rig.js";
import { cageGeometry, leanTexture, readSoftParts } from "./soft_mesh.js";
import type { SoftPart } from "./soft_mesh.js";

/** Tiers of wood are the daemon's four details, then the start of the last: its thickest wood comes first. */
const COARSEST_DETAIL = 3;
const STUMP_TIER = 4;
const STUMP_TRIANGLES = 48;

/** Each tier of leaves has room for half as many as the one before. */
const LEAF_TIERS = 8;

interface Surface {
  readonly shape: BufferGeometry;
  readonly coat: Coat;
  /** By tier and pass. */
  readonly batches: (Batch | undefined)[];
}

/** Everything that draws one model: its meshes as they arrive, and a batch for each tier in use. */
export class ModelView extends Group {
  readonly crown: Crown;
  /** A soft plant leans linearly, and never asks this for a blend. */
  readonly leanTable: LeanTable;
  readonly #client: Client;
  readonly #rig: DataTexture;
  readonly #lineage: DataTexture;
  readonly #uniforms: Uniforms;
  /** For each detail: a tree's wood, or a soft plant's parts. */
  readonly #woods: (Surface[] | undefined)[] = [];
  readonly #cages: (Surface | undefined)[] = [];
  readonly #asked = new Set<number>();
  readonly #batches: Batch[] = [];
  #leaves: Surface | undefined;
  #loose: LooseLeaves | undefined;
  #loading = 0;
  #disposed = false;

  constructor(
    readonly model: Model,
    client: Client,
    shared: Uniforms,
  ) {
    super();
    this.#client = client;
    this.crown = new Crown(model);
    this.leanTable = new LeanTable(model);
    this.#rig = model.cage ? leanTexture(model, model.cage) : rigTexture(model);
    this.#lineage = lineageTexture(model);
    this.#uniforms = {
      ...shared,
      rig: { value: this.#rig },
      leanTable: this.leanTable.uniform,
      leanReachM: { value: this.leanTable.reachM },
      lineage: { value: this.#lineage },
      jointCount: { value: model.joints.count },
      leafCount: { value: model.leaves.count },
      crownCentre: { value: this.crown.centreM },
      zoneExposure: { value: model.zoneExposure },
      yieldAndExposure: {
        value: new Vector2(
          model.cage?.yieldLoad,
          model.zoneExposure.reduce((sum, each) => sum + each) / model.zoneExposure.length,
        ),
      },
      air: {
        value: new Vector4(model.streamlineMS, model.leafYieldMS, model.flutterOnsetMS, model.flutterRad),
      },
    };
    this.#fetch(COARSEST_DETAIL);
  }

  /** How many meshes are on their way. */
  get loading(): number {
    return this.#loading;
  }

  /** The tier nearest to `wanted` that can be drawn now, if any. Asks for the one that is wanted. */
  woodTier(wanted: number): number | undefined {
    if (!this.#woods[COARSEST_DETAIL]) return undefined;
    if (wanted >= COARSEST_DETAIL) return wanted;
    this.#fetch(wanted);
    let tier = wanted;
    while (!this.#woods[tier]) tier++;
    return tier;
  }

  addWood(instance: Float32Array, tier: number, pass: Pass): void {
    const triangles = tier === STUMP_TIER && this.#leaves ? STUMP_TRIANGLES : Infinity;
    for (const part of this.#woods[Math.min(tier, COARSEST_DETAIL)] ?? [])
      this.#batch(tier, pass, part, triangles).push(instance);
  }

  addCage(instance: Float32Array, level: number): void {
    const { model } = this;
    if (!model.cage) return;
    this.#cages[level] ??= {
      shape: cageGeometry(model, model.cage, level),
      coat: cageCoat(level, this.#uniforms),
      batches: [],
    };
    this.#batch(0, "seen", this.#cages[level], Infinity).push(instance);
  }

  addLeaves(instance: Float32Array, drawn: number, pass: Pass): void {
    const { count } = this.model.leaves;
    if (!this.#leaves) return;
    const tier = Math.min(31 - Math.clz32(count / drawn), LEAF_TIERS - 1);
    this.#batch(tier, pass, this.#leaves, 2 * Math.ceil(count / (1 << tier))).push(instance);
  }

  addLoose(leaf: LooseLeaf): void {
    this.#loose?.push(leaf);
  }

  begin(): void {
    this.#loose?.begin();
    for (const batch of this.#batches) batch.begin();
  }

  /** Returns the triangles to be drawn. */
  end(alphaToCoverage: boolean): number {
    const leaf = this.#leaves?.coat.seen;
    if (leaf && leaf.alphaToCoverage !== alphaToCoverage) {
      leaf.alphaToCoverage = alphaToCoverage;
      leaf.needsUpdate = true;
    }
    return this.#batches.reduce((sum, batch) => sum + batch.end(), 2 * (this.#loose?.count ?? 0));
  }

  override dispose(): void {
    this.#disposed = true;
    this.removeFromParent();
    this.#rig.dispose();
    this.leanTable.dispose();
    this.#lineage.dispose();
    this.#loose?.dispose();
    for (const batch of this.#batches) batch.geometry.dispose();
    for (const surface of [...this.#woods.flat(), ...this.#cages, this.#leaves])
      if (surface) disposeCoat(surface.coat);
  }

  #batch(tier: number, pass: Pass, { shape, coat, batches }: Surface, mostTriangles: number): Batch {
    const index = 2 * tier + Number(pass === "shadow");
    let batch = batches[index];
    if (!batch) {
      const triangles = Math.min(mostTriangles, (shape.index?.count ?? 0) / 3);
      batch = batches[index] = new Batch(shape, triangles, coat, pass);
      this.#batches.push(batch);
      this.add(batch);
    }
    return batch;
  }

  #fetch(detail: number): void {
    if (this.#asked.has(detail)) return;
    this.#asked.add(detail);
    this.#loading++;
    this.#client
      .mesh(this.model.id, { detail })
      .then(async (glb) => {
        if (this.model.cage) this.#adoptSoft(detail, await readSoftParts(glb));
        else this.#adopt(detail, await readModelMesh(glb, this.model, this.crown));
      })
      .catch((fault: unknown) => {
        // The next connection brings its own models, which ask again.
        if (!(fault instanceof SoughError && fault.code === "disconnected")) throw fault;
      })
      .finally(() => this.#loading--)
      .catch(reportError);
  }

  #adoptSoft(detail: number, parts: SoftPart[]): void {
    if (!this.#disposed)
      this.#woods[detail] = parts.map(({ shape, material }) => ({
        shape,
        coat: softCoat(material, this.#uniforms),
        batches: [],
      }));
  }

  #adopt(detail: number, { wood, bark, leaf }: ModelMesh): void {
    if (this.#disposed) return;
    const isFinest = !this.#woods.slice(0, detail).some(Boolean);
    this.#woods[detail] = [{ shape: wood, coat: woodCoat(bark, this.#uniforms), batches: [] }];
    if (!leaf || !isFinest) return;
    this.#leaves ??= {
      shape: leafGeometry(this.model, this.crown),
      coat: leafCoat(leaf, this.#uniforms),
      batches: [],
    };
    this.#leaves.coat.seen.map?.dispose();
    this.#leaves.coat.seen.map = leaf.map;
    this.#loose ??= new LooseLeaves(leaf);
    this.#loose.material.map = leaf.map;
    this.add(this.#loose);
  }
}
