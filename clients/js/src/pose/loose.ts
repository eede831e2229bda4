import type { LooseLeaf } from "../types.js";
import type { LooseNews } from "../wire/read_news.js";
import { clamp, mixTransforms } from "./algebra.js";

export const LOOSE_KEPT = 3;
const MOST_DELAY_TICKS = 8;

/** The loose leaves at a fractional tick, from the latest lists of them, oldest first. */
export function looseLeavesAt(lists: readonly LooseNews[], tick: number): readonly LooseLeaf[] {
  const [oldest, middle, newest] = [lists.at(-3), lists.at(-2), lists.at(-1)];
  if (!newest || !middle) return newest?.leaves ?? [];
  // They come less often than frames, so they are drawn as much later as keeps a list on each side.
  const drawnTick = tick - clamp(newest.tick - middle.tick - 2, 0, MOST_DELAY_TICKS);
  const [earlier, later] = drawnTick < middle.tick ? [oldest, middle] : [middle, newest];
  // The last list is empty and none follows it, so nothing is left to wait for.
  if (!earlier || newest.leaves.length === 0) return newest.leaves.length ? later.leaves : [];
  const share = clamp((drawnTick - earlier.tick) / Math.max(later.tick - earlier.tick, 1), 0, 1);
  const before = new Map(earlier.leaves.map((leaf) => [leaf.serial, leaf]));
  return later.leaves.map((leaf) => ({
    ...leaf,
    ...mixTransforms(before.get(leaf.serial) ?? leaf, leaf, share),
  }));
}
