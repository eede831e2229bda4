// What a client sends, and the replies that it gets. docs/protocol.md gives each range and default.
import type { LeafMode, Vec3 } from "../types.js";
import { asArray, asNumber } from "./fields.js";
import type { Fields } from "./fields.js";
import { asRows } from "./rows.js";

/** The daemon's own default, for sough's leaf textures. */
export const DEFAULT_LEAF_OPACITY = 0.3;

export interface Camera {
  eyeM: Vec3;
  forward: Vec3;
  up?: Vec3;
  /** Vertical. */
  fovDeg?: number;
  widthPx?: number;
  heightPx?: number;
  viewDistanceM?: number;
  tolerancePx?: number;
  /** Whether trees that others hide may be less exact. Set it to false if you see through trees. */
  occlusion?: boolean;
  /** The share of each leaf's rectangle that you draw, from 0 to 1. */
  leafOpacity?: number;
}

export interface StreamOptions {
  /** Forces the highest simulated level: 0 for the trunk, -1 for none. Automatic if absent. */
  cut?: number;
  leaves?: LeafMode;
  leafTolerance?: number;
  maxKbitS?: number;
}

export type Pin = ({ tree: bigint } | { centreM: Vec3; radiusM: number }) & { toleranceM?: number };

export interface Wind {
  speedMS?: number;
  /** Where it comes from, clockwise from north. */
  directionDeg?: number;
  /** The gusts' standard deviation over the mean, from 0 to 1. */
  turbulence?: number;
  /** How long the change takes. 4 by default. */
  durationS?: number;
}

export interface Inspection {
  readonly tick: number;
  /** The highest level sent to this viewer, or -1. */
  readonly cut: number;
  /** The highest level simulated for anyone, or -1. */
  readonly simulatedCut: number;
  readonly levelRmsM: readonly number[];
  readonly leafRmsM: number;
  /** The pruned levels' RMS must add up to less than this. */
  readonly thresholdM: number;
  readonly distanceM: number;
  /** How much of the tree shows past what is in front of it, from 0 to 1. */
  readonly shownShare: number;
}

/** The daemon's estimate of what this client's eye could see, in any direction. */
export interface Visibility {
  readonly tick: number;
  /** On the map. Further trees are not judged one by one. It is 0 with no camera, or with occlusion off. */
  readonly rangeM: number;
  /** By tree, how much of it shows, up to 1. A tree within range that is not here is hidden. */
  readonly shownShares: ReadonlyMap<bigint, number>;
}

export interface Stats {
  readonly tick: number;
  readonly trees: number;
  readonly viewers: number;
  readonly treesSimulated: number;
  readonly jointsSimulated: number;
  readonly leavesArticulated: number;
  readonly lodWindowTicks: number;
  readonly windSpeedMS: number;
  readonly windDirectionDeg: number;
  readonly tickMsP50: number;
  readonly tickMsP99: number;
  readonly lateTicks: number;
  readonly pieces: number;
  readonly piecesFalling: number;
  readonly leavesLoose: number;
}

export function cameraMessage(camera: Camera): Fields {
  return {
    type: "camera",
    eye: [...camera.eyeM],
    forward: [...camera.forward],
    up: camera.up && [...camera.up],
    fov_deg: camera.fovDeg,
    width_px: camera.widthPx,
    height_px: camera.heightPx,
    view_distance_m: camera.viewDistanceM,
    tolerance_px: camera.tolerancePx,
    // A camera is sent often, and these seldom differ from their defaults.
    occlusion: camera.occlusion === true ? undefined : camera.occlusion,
    leaf_opacity: camera.leafOpacity === DEFAULT_LEAF_OPACITY ? undefined : camera.leafOpacity,
  };
}

export function optionsMessage({ cut, leaves, leafTolerance, maxKbitS }: StreamOptions): Fields {
  return { type: "options", cut, leaves, leaf_tolerance: leafTolerance, max_kbit_s: maxKbitS };
}

export function pinsMessage(pins: readonly Pin[]): Fields {
  const place = (pin: Pin) =>
    "tree" in pin ? { tree: pin.tree } : { centre: [...pin.centreM], radius_m: pin.radiusM };
  return { type: "pins", pins: pins.map((pin) => ({ ...place(pin), tolerance_m: pin.toleranceM })) };
}

export function readInspection(reply: Fields): Inspection {
  const number = (key: string) => asNumber(reply[key], key);
  return {
    tick: number("tick"),
    cut: number("cut"),
    simulatedCut: number("simulated_cut"),
    levelRmsM: asArray(reply.level_rms_m, "level_rms_m").map((rms) => asNumber(rms, "level_rms_m")),
    leafRmsM: number("leaf_rms_m"),
    thresholdM: number("threshold_m"),
    distanceM: number("distance_m"),
    // A daemon of release 0.1.0 takes all of every tree to show.
    shownShare: asNumber(reply.shown_share ?? 1, "shown_share", 0, 1),
  };
}

export function readVisibility(reply: Fields): Visibility {
  return {
    tick: asNumber(reply.tick, "tick"),
    rangeM: asNumber(reply.range_m, "range_m", 0),
    shownShares: new Map(asRows(reply.trees, "trees", 4).map((row) => [row.id(0), row.float(2)])),
  };
}

export function readStats(reply: Fields): Stats {
  const number = (key: string) => asNumber(reply[key], key);
  return {
    tick: number("tick"),
    trees: number("trees"),
    viewers: number("viewers"),
    treesSimulated: number("trees_simulated"),
    jointsSimulated: number("joints_simulated"),
    leavesArticulated: number("leaves_articulated"),
    lodWindowTicks: number("lod_window"),
    windSpeedMS: number("wind_speed"),
    windDirectionDeg: number("wind_direction"),
    tickMsP50: number("tick_ms_p50"),
    tickMsP99: number("tick_ms_p99"),
    lateTicks: number("late_ticks"),
    pieces: asNumber(reply.pieces ?? 0, "pieces"),
    piecesFalling: asNumber(reply.pieces_falling ?? 0, "pieces_falling"),
    leavesLoose: asNumber(reply.leaves_loose ?? 0, "leaves_loose"),
  };
}
