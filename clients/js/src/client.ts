import { SoughError } from "./error.js";
import { Link } from "./link.js";
import type { Pose } from "./pose/moment.js";
import { RenderClock } from "./render_clock.js";
import { Replica } from "./replica.js";
import { ENCODINGS } from "./types.js";
import type { Encoding, Frame, Welcome } from "./types.js";
import { asBytes, asInteger } from "./wire/fields.js";
import type { Fields } from "./wire/fields.js";
import { cameraMessage, optionsMessage, pinsMessage, windMessage } from "./wire/requests.js";
import { readInspection, readStats } from "./wire/requests.js";
import type { Camera, Inspection, Pin, Stats, StreamOptions, Wind } from "./wire/requests.js";

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 4000;

/** The same bytes would only be refused again. */
const HOPELESS_CODES = ["protocol", "invalid", "malformed", "too_large"];

export type Status = "connecting" | "connected" | "reconnecting" | "closed";

export interface ClientOptions {
  /** Whether to try again after a failed or lost connection. True by default. */
  reconnect?: boolean;
  /** By default, the most compact that the server has. */
  encoding?: Encoding;
}

export interface ClientEvents {
  status: Status;
  /** A new connection has begun, with a new replica. */
  welcome: Welcome;
  frame: Frame;
  /** Each message as it arrived. A Replica that is given them all holds the same forest. */
  bytes: Uint8Array;
  /** Why a connection ended, or why a camera or options were refused. */
  error: SoughError;
}

type Listeners = { [Name in keyof ClientEvents]: Set<(value: ClientEvents[Name]) => void> };

/** A subscription to a daemon, which outlasts lost connections. */
export class Client {
  readonly #url: string;
  readonly #options: ClientOptions;
  readonly #listeners: Listeners = {
    status: new Set(),
    welcome: new Set(),
    frame: new Set(),
    bytes: new Set(),
    error: new Set(),
  };
  /** The latest camera, options and pins, which die with a connection and so are sent again. */
  readonly #inputs = new Map<unknown, Fields>();
  #link: Link;
  #replica = new Replica();
  #clock = new RenderClock();
  #status: Status = "connecting";
  #retryMs = FIRST_RETRY_MS;
  #retry: ReturnType<typeof setTimeout> | undefined;
  #bytesReceived = 0;

  /** `address` is `HOST:PORT`, or a `ws`, `wss`, `http` or `https` URL. */
  constructor(address: string, options: ClientOptions = {}) {
    this.#url = address.includes("://") ? address.replace(/^http/, "ws") : `ws://${address}`;
    this.#options = options;
    this.#link = this.#dial();
  }

  get status(): Status {
    return this.#status;
  }

  /** The forest as last received. Each connection brings a new one. */
  get replica(): Replica {
    return this.#replica;
  }

  /** The fractional tick to draw, which `advance` moves. */
  get tick(): number {
    return this.#clock.tick;
  }

  get bytesReceived(): number {
    return this.#bytesReceived;
  }

  /** Returns a function that stops listening. */
  on<Name extends keyof ClientEvents>(name: Name, listener: (value: ClientEvents[Name]) => void): () => void {
    this.#listeners[name].add(listener);
    return () => this.#listeners[name].delete(listener);
  }

  /** The next such event. Rejects if the client closes first. */
  next<Name extends keyof ClientEvents>(name: Name): Promise<ClientEvents[Name]> {
    return new Promise((resolve, reject) => {
      const giveUp = () => {
        if (this.#status !== "closed") return;
        for (const stop of stops) stop();
        reject(new SoughError("disconnected", `the client of ${this.#url} is closed`));
      };
      const succeed = (value: ClientEvents[Name]) => {
        for (const stop of stops) stop();
        resolve(value);
      };
      const stops = [this.on(name, succeed), this.on("status", giveUp)];
      giveUp();
    });
  }

  /** Call once for each picture, with the time since the last. Returns the tick to draw. */
  advance(elapsedS: number): number {
    return this.#clock.advance(elapsedS * (this.#replica.welcome?.tickRateHz ?? 0));
  }

  pose(tree: bigint, tick = this.tick): Pose | undefined {
    return this.#replica.pose(tree, tick);
  }

  /** Nothing is streamed until there is a camera or a pin. */
  setCamera(camera: Camera): void {
    this.#setInput(cameraMessage(camera));
  }

  /** Replaces the last options whole. */
  setOptions(options: StreamOptions): void {
    this.#setInput(optionsMessage(options));
  }

  /** Has these trees streamed wherever the camera is. Replaces the last pins whole. */
  async setPins(pins: readonly Pin[]): Promise<void> {
    const message = pinsMessage(pins);
    await this.#link.ask(message);
    this.#inputs.set(message.type, message);
  }

  /** Changes the wind for every viewer. Returns the tick at which the change begins. */
  async setWind(wind: Wind): Promise<number> {
    return asInteger((await this.#link.ask(windMessage(wind))).tick, "tick");
  }

  /** Sets the ticks between measures of motion, for every viewer. */
  async setLodWindow(ticks: number): Promise<void> {
    await this.#link.ask({ type: "configure", lod_window: ticks });
  }

  async stats(): Promise<Stats> {
    return readStats(await this.#link.ask({ type: "stats" }));
  }

  async inspect(tree: bigint): Promise<Inspection> {
    return readInspection(await this.#link.ask({ type: "inspect", tree }));
  }

  /** A model as binary glTF. `detail` runs from 0, the finest, to 3. */
  async mesh(model: number, { detail = 0, leafCards = false } = {}): Promise<ArrayBuffer> {
    const reply = await this.#link.ask({ type: "mesh", model, detail, leaf_cards: leafCards });
    return new Uint8Array(asBytes(reply.glb, "glb")).buffer;
  }

  /** Advances a daemon that runs with `--clock step`. Returns its tick, after that tick's frame. */
  async step(ticks: number): Promise<number> {
    return asInteger((await this.#link.ask({ type: "step", ticks })).tick, "tick");
  }

  close(): void {
    clearTimeout(this.#retry);
    this.#setStatus("closed");
    this.#link.close(new SoughError("disconnected", `the client of ${this.#url} is closed`));
  }

  #emit<Name extends keyof ClientEvents>(name: Name, value: ClientEvents[Name]): void {
    for (const listener of [...this.#listeners[name]]) listener(value);
  }

  #setStatus(status: Status): void {
    if (status === this.#status) return;
    this.#status = status;
    this.#emit("status", status);
  }

  #setInput(message: Fields): void {
    if (JSON.stringify(message) === JSON.stringify(this.#inputs.get(message.type))) return;
    this.#inputs.set(message.type, message);
    this.#sendInput(this.#link, message);
  }

  /** Sent as a request, so that a bad value is an error and not a goodbye. */
  #sendInput(link: Link, message: Fields): void {
    link.ask(message).catch((fault: unknown) => {
      if (fault instanceof SoughError && fault.code !== "disconnected") this.#emit("error", fault);
    });
  }

  #dial(): Link {
    const { encoding } = this.#options;
    const link = new Link(this.#url, encoding ? [encoding] : ENCODINGS, {
      bytes: (bytes) => {
        this.#bytesReceived += bytes.length;
        this.#emit("bytes", bytes);
      },
      message: (message) => this.#onMessage(message),
      closed: (reason) => this.#onClosed(reason),
    });
    for (const message of this.#inputs.values()) this.#sendInput(link, message);
    return link;
  }

  #onMessage({ type }: Fields): void {
    const { replica } = this.#link;
    if (type === "welcome" && replica.welcome) {
      this.#replica = replica;
      this.#clock = new RenderClock();
      this.#retryMs = FIRST_RETRY_MS;
      this.#setStatus("connected");
      this.#emit("welcome", replica.welcome);
    } else if (type === "frame" && replica.latestFrame) {
      this.#link.send({ type: "ack", frame: replica.latestFrame.number });
      this.#clock.noteFrame(replica.latestFrame.tick);
      this.#emit("frame", replica.latestFrame);
    }
  }

  #onClosed(reason: SoughError): void {
    if (this.#status === "closed") return;
    const hopeless = this.#options.reconnect === false || HOPELESS_CODES.includes(reason.code);
    if (!hopeless) {
      // Jitter keeps a restarted daemon from meeting all of its viewers at once.
      this.#retry = setTimeout(() => (this.#link = this.#dial()), this.#retryMs * (1 - Math.random() / 2));
      this.#retryMs = Math.min(2 * this.#retryMs, LAST_RETRY_MS);
    }
    this.#emit("error", reason);
    if (hopeless) this.#setStatus("closed");
    else if (this.#status === "connected") this.#setStatus("reconnecting");
  }
}
