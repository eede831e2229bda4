import type { Inspection } from "sough";
import { LEVEL_COLOURS } from "sough/three";
import type { Forest } from "sough/three";

import { CHART_SAMPLES, THRESHOLD_COLOUR, drawChart } from "./chart.js";
import { element, make, setText, swatch } from "./dom.js";
import { brief, lengthText, levelName, shownText } from "./words.js";

function row(colour: string, name: string, lengthM: number, note: string): HTMLElement {
  return make("tr", make("td", swatch(colour), name), make("td", lengthText(lengthM)), make("td", note));
}

/** The card for the tree that was clicked, which the forest marks. */
export class Inspector {
  readonly #forest: Forest;
  readonly #card = element("inspector", HTMLElement);
  #history: Inspection[] = [];

  constructor(forest: Forest) {
    this.#forest = forest;
    element("inspector-close", HTMLElement).addEventListener("click", () => this.choose(undefined));
    addEventListener("keydown", ({ key }) => key === "Escape" && this.choose(undefined));
  }

  choose(tree: bigint | undefined): void {
    this.#forest.settings.marked = tree;
    this.#history = [];
    this.#card.hidden = true;
  }

  async refresh(): Promise<void> {
    const { client, settings } = this.#forest;
    const id = settings.marked;
    if (id === undefined || !client.replica.latestFrame) return;
    const model = client.replica.models.get(client.replica.trees.get(id)?.model ?? -1);
    if (!model) {
      this.#card.hidden = true;
      return;
    }
    const latest = await client.inspect(id);
    if (id !== settings.marked) return;
    this.#history = [...this.#history, latest].slice(-CHART_SAMPLES);
    setText("tree-name", model.species);
    setText("tree-facts", `${model.cage ? "plant" : "tree"} ${id} · ${brief(latest.distanceM)} m away`);
    setText("tree-shown", shownText(latest.shownShare));
    this.#show(latest, model.cage ? (level) => `Cage ${level}` : levelName);
  }

  #show({ levelRmsM, cut, thresholdM }: Inspection, nameOf: typeof levelName): void {
    this.#card.hidden = false;
    this.#card.dataset.cut = String(cut);
    element("levels", HTMLElement).replaceChildren(
      ...levelRmsM.map((rmsM, level) =>
        row(LEVEL_COLOURS[level], nameOf(level), rmsM, level <= cut ? "simulated" : "pruned"),
      ),
      row(THRESHOLD_COLOUR, "Threshold", thresholdM, "for all that are pruned"),
    );
    drawChart(element("chart", HTMLCanvasElement), this.#history);
  }
}
