import type { Client, Forces } from "sough";
import { Group } from "three";
import type { PerspectiveCamera, Vector2 } from "three";

import type { Gestures } from "../camera/input.js";
import { element, make, setText } from "../ui/dom.js";
import { brief } from "../ui/words.js";
import { Aim } from "./aim.js";
import { Drag } from "./drag.js";
import { PULL, PUSH } from "./holds.js";
import { CUT, FELL, FIELDS, PLANT, REMOVE } from "./taps.js";
import type { Bench, Tool } from "./tool.js";

const LOOK: Tool = { name: "Look", hint: "Pick a tool. Everyone sees what you do." };
const SEASON_S = 30;

/** The row of tools, and the line above it that says what to do with the chosen one. */
export class Toolbar implements Gestures {
  readonly props = new Group();
  readonly #bench: Bench;
  readonly #inspect: (place: Vector2) => void;
  readonly #report: (fault: unknown) => void;
  readonly #buttons = new Map<Tool, HTMLElement>();
  readonly #season = make("button", "Autumn");
  readonly #species = element("species", HTMLSelectElement);
  #tool = LOOK;
  #drag: Drag | undefined;
  #autumnShare = 0;
  #isAutumn = false;

  /** `inspect` gets the taps that no tool wants. */
  constructor(
    client: Client,
    camera: PerspectiveCamera,
    inspect: (place: Vector2) => void,
    report: (fault: unknown) => void,
  ) {
    const species = () => this.#species.value;
    this.#bench = { client, aim: new Aim(client, camera), props: this.props, species };
    this.#inspect = inspect;
    this.#report = report;
    for (const tool of [LOOK, PULL, PUSH, CUT, FELL, PLANT, REMOVE, ...FIELDS]) {
      const button = make("button", tool.name);
      button.addEventListener("click", () => this.#choose(tool));
      this.#buttons.set(tool, button);
    }
    this.#season.addEventListener("click", () => void this.#turnSeason().catch(report));
    element("tools", HTMLElement).append(...this.#buttons.values(), this.#season);
    addEventListener("keydown", ({ key }) => key === "Escape" && this.#choose(LOOK));
    client.on("forces", (forces) => this.#feel(forces));
    client.on("frame", ({ autumnShare }) => this.#followSeason(autumnShare));
    this.#choose(LOOK);
  }

  press(place: Vector2): void {
    const pressed = this.#tool.press?.(this.#bench, place);
    this.#drag = pressed && new Drag(pressed, place, this.#report);
  }

  move(place: Vector2): boolean {
    this.#drag?.move(place);
    return this.#drag?.ended === false;
  }

  release(): void {
    this.#drag?.end();
    this.#drag = undefined;
  }

  tap(place: Vector2): void {
    const tool = this.#tool;
    if (tool === LOOK) this.#inspect(place);
    tool
      .tap?.(this.#bench, place)
      .then((done) => this.#say(`${done ?? "Missed."} ${tool.hint}`), this.#report);
  }

  /** Call before each picture. */
  show(): void {
    this.#drag?.show();
    element("view", HTMLElement).classList.toggle("holding", this.#drag?.holding === true);
    element("toolbar", HTMLElement).hidden = !this.#bench.client.replica.welcome?.features.includes("edits");
    this.#listSpecies();
  }

  #choose(tool: Tool): void {
    this.release();
    this.#tool = tool;
    this.#say(tool.hint);
    for (const [other, button] of this.#buttons) button.setAttribute("aria-pressed", String(other === tool));
    this.#species.hidden = tool !== PLANT;
    element("view", HTMLElement).classList.toggle("aiming", tool !== LOOK);
  }

  #say(text: string): void {
    setText("hint-text", text);
  }

  #listSpecies(): void {
    for (const { species } of this.#bench.client.replica.models.values())
      if (![...this.#species.options].some(({ value }) => value === species))
        this.#species.add(new Option(species, species));
  }

  #feel({ forces }: Forces): void {
    const force = forces.at(0);
    if (force) this.#say(`It resists with ${brief(Math.hypot(...force.forceN))} N.`);
    else this.#say(this.#tool.hint);
  }

  /** The season is the daemon's, so the button follows which way the leaves are going. */
  #followSeason(autumnShare: number): void {
    if (autumnShare === this.#autumnShare) return;
    this.#isAutumn = autumnShare > this.#autumnShare;
    this.#autumnShare = autumnShare;
    const name = this.#isAutumn ? "Spring" : "Autumn";
    if (this.#season.textContent !== name) this.#season.textContent = name;
  }

  async #turnSeason(): Promise<void> {
    const share = this.#isAutumn ? 0 : 1;
    await this.#bench.client.edit({ kind: "autumn", share, durationS: SEASON_S });
    this.#say(`Broadleaves ${share ? "shed" : "regrow"} their leaves over ${SEASON_S} s.`);
  }
}
