import type { Client, Stats } from "sough";

import { element, make } from "./dom.js";
import { brief, rateText } from "./words.js";

/** The strip of figures along the bottom. Rates are means since it was last shown. */
export class Readout {
  readonly #client: Client;
  readonly #list = element("readout", HTMLElement);
  #last = { timeMs: performance.now(), bytes: 0, pictures: 0 };

  constructor(client: Client) {
    this.#client = client;
  }

  show(stats: Stats, treesDrawn: number, pictures: number): void {
    const now = { timeMs: performance.now(), bytes: this.#client.bytesReceived, pictures };
    const elapsedS = (now.timeMs - this.#last.timeMs) / 1000;
    const tolerancePx = this.#client.replica.latestFrame?.tolerancePx;
    const missingShare = this.#client.replica.latestFrame?.missingShare ?? 0;
    const figures = {
      "Trees in view": brief(treesDrawn),
      "Joints simulated": brief(stats.jointsSimulated),
      Bandwidth: rateText((8 * (now.bytes - this.#last.bytes)) / elapsedS),
      Tick: `${brief(stats.tickMsP50)} ms`,
      Delivered: tolerancePx === undefined ? "–" : `${brief(tolerancePx)} px`,
      ...(missingShare > 0 && { "Still to load": `${Math.ceil(100 * missingShare)}%` }),
      Display: `${brief((pictures - this.#last.pictures) / elapsedS)} fps`,
    };
    this.#last = now;
    this.#list.hidden = false;
    this.#list.replaceChildren(
      ...Object.entries(figures).map(([name, text]) => make("div", make("dt", name), make("dd", text))),
    );
  }
}
