import { clamp } from "./pose/algebra.js";

const DELAY_FRAMES = 2;
const SETTLING_TICKS = 20;
const MOST_SPEED_CHANGE = 0.1; // hard to see in a swaying tree
const JUMP_FRAMES = 6; // further behind than this, the frames would run out before it caught up

/** The tick to draw: about two frames behind the latest, and smooth however unevenly they arrive. */
export class RenderClock {
  tick = 0;
  #latestTick: number | undefined;
  #gapTicks = 1;
  #ticksSinceFrame = 0;

  noteFrame(tick: number): void {
    const gapTicks = tick - (this.#latestTick ?? Infinity);
    if (gapTicks > 0) {
      this.#gapTicks += 0.1 * (Math.min(gapTicks, 4 * this.#gapTicks) - this.#gapTicks);
    } else {
      this.tick = Math.max(tick - DELAY_FRAMES, 0);
      this.#gapTicks = 1;
    }
    this.#latestTick = tick;
    this.#ticksSinceFrame = 0;
  }

  advance(elapsedTicks: number): number {
    if (this.#latestTick === undefined || !(elapsedTicks > 0)) return this.tick;
    const gap = this.#gapTicks;
    const target = this.#latestTick + Math.min(this.#ticksSinceFrame, gap) - DELAY_FRAMES * gap;
    const behindTicks = target - (this.tick + elapsedTicks);
    const change = clamp(behindTicks / SETTLING_TICKS, -MOST_SPEED_CHANGE, MOST_SPEED_CHANGE);
    const next = behindTicks > JUMP_FRAMES * gap ? target : this.tick + elapsedTicks * (1 + change);
    this.tick = Math.min(next, this.#latestTick);
    this.#ticksSinceFrame += elapsedTicks;
    return this.tick;
  }
}
