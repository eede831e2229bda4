import type { Vector2 } from "three";

import type { Hold } from "./tool.js";

/** A press of a dragged tool. The daemon takes a while to say what was pressed, and the pointer moves on. */
export class Drag {
  readonly #report: (fault: unknown) => void;
  #hold: Hold | undefined;
  #unsent: Vector2 | undefined;
  #sending = false;
  #ended = false;

  constructor(pressed: Promise<Hold | undefined>, place: Vector2, report: (fault: unknown) => void) {
    this.#report = report;
    this.#unsent = place;
    pressed.then(
      (hold) => {
        this.#hold = hold;
        if (!hold || this.#ended) this.end();
        else this.#send();
      },
      (fault: unknown) => this.#fail(fault),
    );
  }

  /** Whether it has missed, been refused or been let go. */
  get ended(): boolean {
    return this.#ended;
  }

  get holding(): boolean {
    return this.#hold !== undefined;
  }

  move(place: Vector2): void {
    this.#unsent = place;
    this.#send();
  }

  show(): void {
    this.#hold?.show?.();
  }

  end(): void {
    this.#ended = true;
    this.#hold?.release().catch(this.#report);
    this.#hold = undefined;
  }

  #fail(fault: unknown): void {
    this.end();
    this.#report(fault);
  }

  /** One move at a time, since a pointer reports more often than a daemon may be asked. */
  #send(): void {
    if (!this.#hold || !this.#unsent || this.#sending) return;
    this.#sending = true;
    this.#hold.move(this.#unsent).then(
      () => {
        this.#sending = false;
        this.#send();
      },
      (fault: unknown) => this.#fail(fault),
    );
    this.#unsent = undefined;
  }
}
