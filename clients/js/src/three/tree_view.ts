import { Quaternion, Sphere, Vector3 } from "three";
import type { Ray } from "three";

import { clamp, rotate } from "../pose/algebra.js";
import type { Moment } from "../pose/moment.js";
import { shedWind } from "../pose/joints.js";
import { sampleGrids } from "../pose/wind_grid.js";
import type { Damage, Placement, Tree } from "../types.js";
import type { Visibility } from "../wire/requests.js";
import { INSTANCE } from "./batch.js";
import type { Pass } from "./batch.js";
import { Breakage } from "./breakage.js";
import type { ModelView } from "./model_view.js";
import type { PoseTexture } from "./pose_texture.js";
import { LEAF_GROWTH } from "./shaders.js";
import { distanceToSurfaceM } from "./soft_mesh.js";

/** A tree this many pixels tall, or more, takes each tier of wood. */
const WOOD_TIER_PX = [800, 330, 130, 55, 0];
const TIER_HYSTERESIS = 1.15;
/** The daemon spends nearly all of the tolerance, so a lean from the table may add only this share of it. */
const OWN_ERROR_SHARE = 0.2;
/** A soft plant's mesh is all that there is of it, so it counts as this much taller. */
const SOFT_TIER_GAIN = 6;
/** Beyond this many of its radii, a plant's cage would be a blur. */
const CAGE_RADII = 7;
/** Leaves are thinned and enlarged to stay about this long. */
const LEAF_PX = 7;
const FEWEST_LEAVES = 40;
const SHADOW_COARSENESS = 0.55;
const FADE_S = 0.5;
/** Trees dissolve over this last share of the view distance. */
const HORIZON_SHARE = 0.06;
/** A piece costs as many vertices as its tree, so one with a smaller radius than this is left out. */
const LEAST_PIECE_PX = 1.5;
/** In place of a share, for what the daemon's estimate does not cover. */
const UNJUDGED = -1;
/** A view's place begins with its position, scale and rotation, as an instance does. */
const PLACE = { x: 0, z: 2, scale: 3, inverseRotation: 8, exposure: 12, radiusM: 13 } as const;

/** What the trees of one picture share. */
export interface Picture {
  readonly number: number;
  readonly moment: Moment;
  /** Few trees are, and finding one here is far quicker than looking up its id. */
  readonly streamed: ReadonlySet<TreeView | undefined>;
  readonly damage: ReadonlyMap<bigint, Damage>;
  readonly poses: PoseTexture;
  readonly elapsedS: number;
  /** Pixels for a metre at a metre's distance. */
  readonly focalPx: number;
  readonly meshQuality: number;
  readonly tolerancePx: number;
  readonly viewDistanceM: number;
  readonly withLeaves: boolean;
  readonly withCages: boolean;
  readonly eyeM: Vector3;
  readonly visibility: Visibility | undefined;
  /** Scratch. */
  readonly instance: Float32Array;
  readonly windMS: Float64Array;
}

/** How something stands to the camera. */
export interface Sighting {
  readonly distanceM: number;
  readonly seen: boolean;
  readonly casts: boolean;
}

function tierFor(heightPx: number): number {
  let tier = 0;
  while (heightPx < WOOD_TIER_PX[tier]) tier++;
  return tier;
}

function placed({ center, radius }: Sphere, { positionM, rotation, scale }: Placement): Sphere {
  const centreM = center
    .clone()
    .multiplyScalar(scale)
    .applyQuaternion(new Quaternion(...rotation));
  return new Sphere(centreM.add(new Vector3(...positionM)), radius * scale);
}

/** One placed tree: which meshes it takes, and its fade from one to the next. */
export class TreeView {
  readonly bounds: Sphere;
  /** Copied into one array, because fetching these from the tree was much of the time that a picture took. */
  readonly #place: readonly number[];
  #breakage: Breakage | undefined;
  #tier: number | undefined;
  #oldTier: number | undefined;
  #tierFade = 1;
  #arrival = 0;
  #lastPicture = -1;

  constructor(
    readonly tree: Tree,
    readonly view: ModelView,
  ) {
    const [x, y, z, w] = tree.rotation;
    const [xM, yM, zM] = tree.positionM;
    this.bounds = placed(view.crown.bounds, tree);
    this.#place = [xM, yM, zM, tree.scale, x, y, z, w, -x, -y, -z, w, tree.exposure, this.bounds.radius];
  }

  /** Adds what stands to its model's batches. Returns false if there is no mesh for it yet. */
  draw(picture: Picture, sighting: Sighting): boolean {
    const { distanceM, seen } = sighting;
    const pxPerM = this.#pxPerM(picture, distanceM);
    const tierPx = pxPerM * this.view.crown.heightM * (this.view.model.cage ? SOFT_TIER_GAIN : 1);
    if (!this.#chooseTier(picture, seen ? tierPx : SHADOW_COARSENESS * tierPx)) return false;
    const damage = picture.damage.size > 0 ? picture.damage.get(this.tree.id) : undefined;
    const shedShare = picture.moment.shedShare(this.view.model, damage);
    this.#writeMotion(picture, sighting, shedShare);
    this.#writePart(picture, this.#broken(damage)?.cuts(-1), shedShare);
    picture.instance[INSTANCE.shownShare] = this.#shownShare(picture);
    const nearness = (1 - distanceM / picture.viewDistanceM) / HORIZON_SHARE;
    const presence = Math.min(this.#arrival, nearness, 1);
    if (seen) this.#addSeenWood(picture.instance, presence);
    picture.instance[INSTANCE.fade] = presence;
    if (seen && picture.withCages && distanceM < CAGE_RADII * this.bounds.radius)
      this.view.addCage(picture.instance, Math.max(picture.instance[INSTANCE.posedLevels] - 1, 0));
    this.#addLeavesAndShadow(picture, pxPerM, sighting);
    return true;
  }

  /** Adds what has been broken off, wherever it has gone. */
  drawPieces(picture: Picture, damage: Damage, sight: (bounds: Sphere) => Sighting): void {
    const { tree, view } = this;
    const breakage = this.#broken(damage);
    breakage?.pieces.forEach((piece, index) => {
      if (piece.state === "gone" || breakage.bounds[index].isEmpty()) return;
      const pose = picture.moment.piecePose(tree, piece);
      const bounds = placed(breakage.bounds[index], { ...pose, scale: tree.scale });
      bounds.radius += view.crown.leafLengthM * tree.scale;
      const sighting = sight(bounds);
      const pxPerM = this.#pxPerM(picture, sighting.distanceM);
      if (!(sighting.seen || sighting.casts) || (pxPerM * bounds.radius) / tree.scale < LEAST_PIECE_PX)
        return;
      const { instance } = picture;
      instance.fill(0).set([...pose.positionM, tree.scale, ...pose.rotation]);
      instance[INSTANCE.poseTexel] = instance[INSTANCE.hingeTexel] = -1;
      // A blend with no weights is the rest pose.
      instance[INSTANCE.blend] = 0;
      instance[INSTANCE.shownShare] = UNJUDGED;
      instance[INSTANCE.fade] = Math.min((1 - sighting.distanceM / picture.viewDistanceM) / HORIZON_SHARE, 1);
      this.#writePart(picture, breakage.cuts(index), piece.shedShare);
      const tier = view.woodTier(tierFor(pxPerM * view.crown.heightM));
      if (sighting.seen && tier !== undefined) view.addWood(instance, tier, "seen");
      this.#addLeavesAndShadow(picture, pxPerM, sighting);
    });
  }

  /** How far along `ray` it passes close by the tree's standing wood at rest, or Infinity. */
  distanceAlong(ray: Ray): number {
    if (!ray.intersectsSphere(this.bounds)) return Infinity;
    const { tree, view } = this;
    const { count, baseM, tipM, radiiM } = view.model.joints;
    const inverse = new Quaternion(...tree.rotation).invert();
    const local = ray.clone();
    local.origin
      .sub(new Vector3(...tree.positionM))
      .applyQuaternion(inverse)
      .divideScalar(tree.scale);
    local.direction.applyQuaternion(inverse);
    if (view.model.cage) return tree.scale * distanceToSurfaceM(view.model.cage, local);
    const [base, tip, hit] = [new Vector3(), new Vector3(), new Vector3()];
    let nearestM = Infinity;
    for (let i = 0; i < count; i++) {
      const stub = this.#breakage?.spans.find(({ joint, owner }) => joint === i && owner < 0);
      if (!stub && (this.#breakage?.owners[i] ?? -1) >= 0) continue;
      base.fromArray(baseM, 3 * i);
      tip.fromArray(tipM, 3 * i).lerp(base, 1 - (stub?.to ?? 1));
      const gapM2 = local.distanceSqToSegment(base, tip, hit);
      const reachM = radiiM[2 * i] + 0.02 * view.crown.heightM;
      if (gapM2 < reachM ** 2) nearestM = Math.min(nearestM, tree.scale * hit.distanceTo(local.origin));
    }
    return nearestM;
  }

  #pxPerM({ focalPx, meshQuality }: Picture, distanceM: number): number {
    return (meshQuality * focalPx * this.#place[PLACE.scale]) / Math.max(distanceM, 1);
  }

  #shownShare({ visibility, eyeM }: Picture): number {
    if (!visibility) return UNJUDGED;
    const { id, positionM } = this.tree;
    // The daemon measures its range on the map.
    if (Math.hypot(positionM[0] - eyeM.x, positionM[2] - eyeM.z) >= visibility.rangeM) return UNJUDGED;
    return visibility.shownShares.get(id) ?? 0;
  }

  #broken(damage: Damage | undefined): Breakage | undefined {
    if (!damage?.pieces.length) this.#breakage = undefined;
    else if (damage.pieces !== this.#breakage?.pieces) this.#breakage = new Breakage(this.view.model, damage);
    return this.#breakage;
  }

  #writePart({ instance, poses }: Picture, cuts: readonly number[] | undefined, shedShare: number): void {
    instance[INSTANCE.cutTexel] = cuts ? poses.addTexels(cuts) : -1;
    instance[INSTANCE.shedShare] = shedShare;
    instance[INSTANCE.footX] = this.#place[PLACE.x];
    instance[INSTANCE.footZ] = this.#place[PLACE.z];
  }

  #addLeavesAndShadow(picture: Picture, pxPerM: number, { seen, casts }: Sighting): void {
    if (seen) this.#addLeaves(picture, pxPerM, "seen");
    if (!casts) return;
    const tier = this.view.woodTier(
      Math.max(tierFor(SHADOW_COARSENESS * pxPerM * this.view.crown.heightM), 1),
    );
    if (tier !== undefined) this.view.addWood(picture.instance, tier, "shadow");
    this.#addLeaves(picture, SHADOW_COARSENESS * pxPerM, "shadow");
  }

  #chooseTier(picture: Picture, heightPx: number): boolean {
    const finest = tierFor(heightPx * TIER_HYSTERESIS);
    const coarsest = tierFor(heightPx);
    const tier = this.view.woodTier(clamp(this.#tier ?? coarsest, finest, coarsest));
    if (tier === undefined) return false;
    const step = picture.elapsedS / FADE_S;
    // A tree that was out of sight has nothing to fade from.
    if (this.#lastPicture !== picture.number - 1) {
      this.#tier = tier;
      this.#tierFade = 1;
    } else if (tier !== this.#tier && this.#tierFade === 1) {
      this.#oldTier = this.#tier;
      this.#tier = tier;
      this.#tierFade = 0;
    }
    this.#tierFade = Math.min(this.#tierFade + step, 1);
    this.#arrival = Math.min(this.#arrival + step, 1);
    this.#lastPicture = picture.number;
    return true;
  }

  /** Skips the fade in, for a tree that arrived out of sight. */
  settle(): void {
    this.#arrival = 1;
  }

  #writeMotion(picture: Picture, { distanceM, seen }: Sighting, shedShare: number): void {
    const { moment, poses, instance, windMS, withLeaves } = picture;
    const { tree, view } = this;
    const isStreamed = picture.streamed.has(this);
    const detail = isStreamed ? moment.detail(tree) : 0;
    const levels = isStreamed ? moment.bentLevels(view.model, tree) : 0;
    const hinged = seen && withLeaves && isStreamed && moment.hasHinges(tree);
    const place = this.#place;
    sampleGrids(moment.grids, moment.tick, place[PLACE.x], place[PLACE.z], windMS);
    shedWind(view.model, tree, shedShare, windMS);
    rotate(windMS, 0, place, PLACE.inverseRotation, windMS[0], 0, windMS[2]);
    for (let i = 0; i < PLACE.inverseRotation; i++) instance[i] = place[i];
    instance[INSTANCE.windX] = place[PLACE.exposure] * windMS[0];
    instance[INSTANCE.windZ] = place[PLACE.exposure] * windMS[2];
    instance[INSTANCE.poseTexel] =
      levels > 0 ? poses.addJoints(moment, view.model, tree, shedShare, levels) : -1;
    instance[INSTANCE.posedLevels] = levels;
    instance[INSTANCE.detail] = detail;
    instance[INSTANCE.hingeTexel] = hinged ? poses.addHinges(moment, view.model, tree) : -1;
    if (levels > 0 || view.model.cage || !this.#blendLean(picture, distanceM)) instance[INSTANCE.blend] = -1;
  }

  /** Returns false if the table's error would be too large from here, and the shader must lean every joint. */
  #blendLean({ instance, focalPx, tolerancePx }: Picture, distanceM: number): boolean {
    const { leanTable } = this.view;
    const errorM = leanTable.blend(
      instance[INSTANCE.windX],
      instance[INSTANCE.windZ],
      instance,
      INSTANCE.blend,
    );
    const nearestM = Math.max(distanceM - this.#place[PLACE.radiusM], 1);
    return errorM * this.#place[PLACE.scale] * focalPx < OWN_ERROR_SHARE * tolerancePx * nearestM;
  }

  #addSeenWood(instance: Float32Array, presence: number): void {
    const trading = this.#tierFade < 1 && presence === 1;
    instance[INSTANCE.fade] = trading ? this.#tierFade : presence;
    if (this.#tier !== undefined) this.view.addWood(instance, this.#tier, "seen");
    instance[INSTANCE.fade] = this.#tierFade - 1;
    if (trading && this.#oldTier !== undefined) this.view.addWood(instance, this.#oldTier, "seen");
  }

  #addLeaves({ instance, withLeaves }: Picture, pxPerM: number, pass: Pass): void {
    if (!withLeaves || instance[INSTANCE.shedShare] >= 1) return;
    const { model, crown } = this.view;
    const share = ((pxPerM * crown.leafLengthM) / LEAF_PX) ** (1 / LEAF_GROWTH);
    const drawn = clamp(share * model.leaves.count, FEWEST_LEAVES, model.leaves.count);
    instance[INSTANCE.leavesDrawn] = drawn;
    this.view.addLeaves(instance, drawn, pass);
  }
}
