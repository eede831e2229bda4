import type { LeafMode, Stats } from "sough";
import { LEVEL_COLOURS, MOTION_COLOURS, VISIBILITY_COLOURS } from "sough/three";
import type { Colouring, Forest } from "sough/three";

import type { Pilot } from "../camera/pilot.js";
import { NORMAL_FOV_DEG } from "../camera/standpoint.js";
import type { Mode } from "../camera/standpoint.js";
import { QUALITIES } from "../quality.js";
import type { QualityGovernor } from "../quality.js";
import { element, make, setText, swatch } from "./dom.js";
import { beaufortName, brief, compassName, levelName } from "./words.js";

/** A slider that was just moved is left alone for this long, while the daemon's wind ramps to meet it. */
const HANDS_OFF_MS = 6000;

const TOUCH_HELP = "Drag to look, pinch to zoom, and steer with the stick. Tap a tree for its chart.";
const HELP: Record<Mode, string> = {
  walk: "Drag to look, scroll to zoom, W A S D to walk, Shift to run. Click a tree for its chart.",
  fly: "Drag to look, scroll to zoom, W A S D to fly, E and Q to climb and sink. Click a tree for its chart.",
  orbit: "Drag to circle, scroll to come closer, Z and X to zoom. Click a tree to circle it.",
};

const slider = (id: string) => element(id, HTMLInputElement);
const menu = (id: string) => element(id, HTMLSelectElement);

/** The controls. The wind and the RMS window belong to the daemon, so they follow other viewers' changes. */
export class Panel {
  readonly #forest: Forest;
  readonly #pilot: Pilot;
  readonly #governor: QualityGovernor;
  readonly #touchedMs = new Map<string, number>();

  constructor(forest: Forest, pilot: Pilot, governor: QualityGovernor, report: (fault: unknown) => void) {
    this.#forest = forest;
    this.#pilot = pilot;
    this.#governor = governor;
    const panel = element("panel", HTMLDetailsElement);
    panel.addEventListener("input", ({ target }) => {
      if (target instanceof HTMLElement) this.#touchedMs.set(target.id, performance.now());
      this.#label();
    });
    for (const { name } of QUALITIES)
      menu("quality").add(new Option(name[0].toUpperCase() + name.slice(1), name));
    menu("quality").value = governor.pinned?.name ?? "";
    this.#bindDaemon(report);
    this.#bindView();
    panel.hidden = false;
  }

  showDaemon({ windSpeedMS, windDirectionDeg, lodWindowTicks }: Stats): void {
    const values = {
      speed: windSpeedMS,
      direction: ((windDirectionDeg % 360) + 360) % 360,
      window: lodWindowTicks,
    };
    for (const [id, value] of Object.entries(values))
      if (performance.now() - (this.#touchedMs.get(id) ?? -Infinity) > HANDS_OFF_MS) {
        slider(id).max = String(Math.max(Number(slider(id).max), Math.ceil(value)));
        slider(id).valueAsNumber = value;
      }
    setText("summary", `${beaufortName(windSpeedMS)}, ${brief(Math.round(10 * windSpeedMS) / 10)} m/s`);
    this.#label();
  }

  showView(): void {
    const { mode, fovDeg } = this.#pilot.at;
    menu("mode").value = mode;
    slider("zoom").valueAsNumber = Math.log2(NORMAL_FOV_DEG / fovDeg);
    menu("quality").options[0].text = this.#governor.pinned
      ? "Automatic"
      : `Automatic (${this.#governor.quality.name})`;
    setText("help", matchMedia("(pointer: coarse)").matches ? TOUCH_HELP : HELP[mode]);
    this.#label();
  }

  /** Each change of the wind is an edit in the daemon's log, so it is sent only when the slider is let go. */
  #bindDaemon(report: (fault: unknown) => void): void {
    const { client, settings } = this.#forest;
    const send = (id: string, request: (value: number) => Promise<unknown>) =>
      slider(id).addEventListener("change", () => void request(slider(id).valueAsNumber).catch(report));
    send("speed", (speedMS) => client.setWind({ speedMS }));
    send("direction", (directionDeg) => client.setWind({ directionDeg }));
    send("window", (ticks) => client.setLodWindow(ticks));
    slider("tolerance").addEventListener("input", () => {
      settings.tolerancePx = 2 ** slider("tolerance").valueAsNumber;
    });
    for (const id of ["cut", "leaves"])
      menu(id).addEventListener("input", () => {
        const cut = menu("cut").value ? Number(menu("cut").value) : undefined;
        client.setOptions({ cut, leaves: menu("leaves").value as LeafMode });
      });
  }

  #bindView(): void {
    const onChoice = (id: string, act: (value: string) => void) =>
      menu(id).addEventListener("input", () => act(menu(id).value));
    onChoice("colouring", (colouring) => this.#colour(colouring as Colouring));
    onChoice("cages", (shown) => (this.#forest.settings.cages = Boolean(shown)));
    onChoice("mode", (mode) => (this.#pilot.at.mode = mode as Mode));
    onChoice("quality", (chosen) => (this.#governor.pinned = QUALITIES.find(({ name }) => name === chosen)));
    slider("zoom").addEventListener("input", () => {
      this.#pilot.zoom((this.#pilot.at.fovDeg * 2 ** slider("zoom").valueAsNumber) / NORMAL_FOV_DEG);
    });
  }

  #colour(colouring: Colouring): void {
    const { client, settings } = this.#forest;
    settings.colouring = colouring;
    // It is not renewed under another colouring, so it may be from another place.
    settings.visibility = undefined;
    const levels = Math.max(
      1,
      ...[...client.replica.models.values()].map(({ joints }) => joints.inLevels.length - 1),
    );
    const entries = {
      natural: [],
      level: LEVEL_COLOURS.slice(0, levels).map((colour, level) => [colour, levelName(level)]),
      motion: [
        [MOTION_COLOURS.simulated, "Simulated wood"],
        [MOTION_COLOURS.leaning, "Pruned wood"],
        [MOTION_COLOURS.articulated, "Articulated leaves"],
        [MOTION_COLOURS.particle, "Particle leaves"],
      ],
      visibility: [
        [VISIBILITY_COLOURS.whole, "All shows"],
        [VISIBILITY_COLOURS.half, "Half"],
        [VISIBILITY_COLOURS.glimpsed, "A glimpse"],
        [VISIBILITY_COLOURS.hidden, "Hidden"],
        [VISIBILITY_COLOURS.unjudged, "Not judged"],
      ],
    }[colouring];
    const key = element("key", HTMLElement);
    key.replaceChildren(...entries.map(([colour, name]) => make("li", swatch(colour), name)));
    key.hidden = entries.length === 0;
  }

  #label(): void {
    const [speedMS, directionDeg, ticks] = ["speed", "direction", "window"].map(
      (id) => slider(id).valueAsNumber,
    );
    setText("speed-text", `${beaufortName(speedMS)}, ${speedMS} m/s`);
    setText("direction-text", `${compassName(directionDeg)}, ${directionDeg}°`);
    setText("tolerance-text", `${brief(this.#forest.settings.tolerancePx)} px`);
    setText("window-text", ticks === 1 ? "1 tick" : `${ticks} ticks`);
    setText("zoom-text", `${brief(this.#pilot.at.fovDeg)}° field of view`);
  }
}
