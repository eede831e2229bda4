import type { ClientOptions } from "sough";
import type { Forest } from "sough/three";
import { MathUtils, Vector3 } from "three";
import type { PerspectiveCamera } from "three";

import { SkeletonLines, standingSkeletonM } from "../skeleton.js";
import { element, make, setText, swatch } from "../ui/dom.js";
import { brief } from "../ui/words.js";
import { CLOSE_UP_COLOURS, CloseUp } from "./close_up.js";
import { errorPx, jointsSimulated } from "./measure.js";
import { Reference } from "./reference.js";

const NOTABLE_EXCESS_PX = 0.2;

/** The chosen tree as it is streamed, against the same tree with nothing pruned. */
export class Comparison {
  /** The unpruned tree, in the scene. */
  readonly lines = new SkeletonLines(CLOSE_UP_COLOURS.full, 0.3);
  readonly #forest: Forest;
  readonly #options: ClientOptions;
  readonly #button = element("compare", HTMLElement);
  readonly #section = element("comparison", HTMLElement);
  #isOn = false;
  #current: { reference: Reference; closeUp: CloseUp } | undefined;

  constructor(forest: Forest, options: ClientOptions) {
    this.#forest = forest;
    this.#options = options;
    this.#button.addEventListener("click", () => (this.isOn = !this.isOn));
    // A hidden page draws no pictures, so `show` would not be called.
    document.addEventListener("visibilitychange", () => this.#follow());
    element("close-up-key", HTMLElement).append(
      make("li", swatch(CLOSE_UP_COLOURS.simulated), "Simulated"),
      make("li", swatch(CLOSE_UP_COLOURS.pruned), "Pruned"),
      make("li", swatch(CLOSE_UP_COLOURS.full), "With nothing pruned"),
    );
  }

  get isOn(): boolean {
    return this.#isOn;
  }

  set isOn(isOn: boolean) {
    this.#isOn = isOn;
    this.#button.setAttribute("aria-pressed", String(isOn));
    this.#section.hidden = !isOn;
    if (isOn) this.#section.parentElement?.scrollTo(0, 0);
  }

  /** Call before each picture. `heightPx` is that of the drawing buffer, in which the tolerance is given. */
  show(camera: PerspectiveCamera, heightPx: number): void {
    this.#follow();
    const { client } = this.#forest;
    const shown = this.#current?.reference.pose(client.tick);
    this.lines.show(shown && standingSkeletonM(shown));
    if (!this.#current) return;
    const { reference, closeUp } = this.#current;
    const tick = reference.sharedTick;
    const [drawn, full] = tick === undefined ? [] : [client.pose(reference.tree, tick), reference.pose(tick)];
    if (!drawn || !full || reference.trouble) {
      // The figures stay through a few frames that only one connection got.
      if (!shown || reference.trouble) this.#showWait(reference);
      return;
    }
    const focalPx = heightPx / (2 * Math.tan(MathUtils.degToRad(camera.fov / 2)));
    const measuredPx = errorPx(drawn, full, camera.position, focalPx);
    const [simulated, all] = [jointsSimulated(drawn), jointsSimulated(full)];
    const allowed = `${brief(this.#forest.settings.tolerancePx)} px allowed`;
    const excessPx =
      (reference.excessM * focalPx) /
      Math.max(camera.position.distanceTo(new Vector3().fromArray(full.joints)), 1);
    const savedPercent = Math.floor(100 * (1 - simulated / Math.max(all, 1)));
    this.#showFigures(
      measuredPx === undefined ? "–" : `${measuredPx.toFixed(2)} px, of ${allowed}`,
      `${savedPercent}%: ${brief(simulated)} of ${brief(all)} joints simulated`,
      excessPx > NOTABLE_EXCESS_PX
        ? `The unpruned tree may itself be ${brief(excessPx)} px out, until it has caught up.`
        : "",
    );
    this.#section.dataset.tick = String(tick);
    closeUp.draw(drawn, full, camera.position);
  }

  /** A tree in full is costly, so it is streamed only while it is looked at. */
  #follow(): void {
    const { client, settings } = this.#forest;
    const isWanted = this.#isOn && !document.hidden && client.replica.trees.has(settings.marked ?? -1n);
    const tree = isWanted ? settings.marked : undefined;
    if (tree === this.#current?.reference.tree) return;
    this.#current?.reference.close();
    this.#current = undefined;
    if (tree === undefined) return;
    const closeUp = new CloseUp(element("close-up", HTMLCanvasElement));
    this.#current = { reference: new Reference(client, this.#options, tree), closeUp };
  }

  #showWait({ trouble, excessM }: Reference): void {
    const wait = excessM > 0 ? "Waiting for the daemon to have time for" : "Fetching";
    this.#showFigures("–", "–", trouble ? `No unpruned tree: ${trouble}.` : `${wait} the unpruned tree…`);
    element("close-up", HTMLCanvasElement).width = 0;
    delete this.#section.dataset.tick;
  }

  #showFigures(error: string, saved: string, note: string): void {
    setText("error-text", error);
    setText("saved-text", saved);
    setText("comparison-note", note);
  }
}
