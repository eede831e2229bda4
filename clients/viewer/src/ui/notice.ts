import { SoughError } from "sough";
import type { Client } from "sough";

import { element, setText } from "./dom.js";

const ERROR_SHOWN_MS = 5000;

/** The one line in the middle of the page that says why there is no moving forest. */
export class Notice {
  readonly #client: Client;
  readonly #element = element("notice", HTMLElement);
  #lastReason = "";
  #refusal = { text: "", untilMs: 0 };
  #graphicsLost = false;

  constructor(client: Client, canvas: HTMLCanvasElement) {
    this.#client = client;
    client.on("error", (error) => (this.#lastReason = error.message));
    canvas.addEventListener("webglcontextlost", () => (this.#graphicsLost = true));
    canvas.addEventListener("webglcontextrestored", () => (this.#graphicsLost = false));
  }

  /** Shows why a request was refused. A lost connection has its own notice. */
  readonly report = (fault: unknown): void => {
    if (!(fault instanceof SoughError)) throw fault;
    if (fault.code !== "disconnected")
      this.#refusal = { text: `Refused: ${fault.message}.`, untilMs: performance.now() + ERROR_SHOWN_MS };
  };

  show(loaded: boolean): void {
    const text = this.#text(loaded);
    setText("notice", text);
    this.#element.hidden = !text;
  }

  #text(loaded: boolean): string {
    const { status, replica } = this.#client;
    if (this.#graphicsLost) return "The browser has taken WebGL away. Waiting for it to come back…";
    if (status === "closed") return `Disconnected: ${this.#lastReason}. Reload the page to try again.`;
    if (status === "reconnecting") return "Connection lost. Reconnecting…";
    if (status === "connecting")
      return this.#lastReason ? "No answer from soughd. Trying again…" : "Connecting…";
    if (performance.now() < this.#refusal.untilMs) return this.#refusal.text;
    if (replica.welcome?.stepped && !replica.latestFrame)
      return "Waiting for the daemon's clock to be stepped…";
    return loaded ? "" : "Loading the forest…";
  }
}
