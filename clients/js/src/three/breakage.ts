import type { Sphere } from "three";

import { findOwners } from "../pose/pieces.js";
import type { Model, Piece } from "../types.js";
import { pieceBounds } from "./lineage.js";

/**
 * How a broken tree divides into parts: what stands, and each piece. A part is drawn as a whole tree, of which the
 * shader keeps what lies between the part's cuts.
 */
export class Breakage {
  readonly owners: Int32Array;
  /** Of each piece, in the model's frame. */
  readonly bounds: readonly Sphere[];
  /** For each part, a texel with the number of its cuts, then each cut's base and joint. Its own comes first. */
  readonly #cuts: number[][];

  constructor(
    model: Model,
    readonly pieces: readonly Piece[],
  ) {
    const { count, parent, baseM } = model.joints;
    const cutAt = (joint: number) =>
      joint < count ? [...baseM.subarray(3 * joint, 3 * joint + 3), joint] : [];
    this.owners = findOwners(model, pieces);
    this.bounds = pieceBounds(model, this.owners, pieces.length);
    const cuts = [[0, 0, 0, -1], ...pieces.map(({ joint }) => cutAt(joint))];
    for (const { joint } of pieces)
      cuts[parent[joint] >= 0 ? this.owners[parent[joint]] + 1 : 0].push(...cutAt(joint));
    this.#cuts = cuts.map((texels) => [texels.length / 4, 0, 0, 0, ...texels]);
  }

  /** The texels of a piece, or for -1 of what stands. */
  cuts(piece: number): readonly number[] {
    return this.#cuts[piece + 1];
  }
}
