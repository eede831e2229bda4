import type { ClientEvents, ClientOptions, Status } from "./client_types.js";
import { Dialer } from "./dialer.js";
import { HOPELESS_CODES, SoughError } from "./error.js";
import { Link } from "./link.js";
import type { Asked } from "./link.js";
import type { Pose } from "./pose/moment.js";
import { RenderClock } from "./render_clock.js";
import { Replica } from "./replica.js";
import { Shelf } from "./shelf.js";
import { ENCODINGS } from "./types.js";
import type { Vec3 } from "./types.js";
import { editMessage, readReceipt } from "./wire/edits.js";
import type { Edit, Receipt } from "./wire/edits.js";
import { asBytes, asId, asInteger } from "./wire/fields.js";
import type { Fields } from "./wire/fields.js";
import { lightMessage, overlapMessage, raysMessage, windsMessage } from "./wire/queries.js";
import { readHits, readLight, readOverlap, readWinds } from "./wire/queries.js";
import type { Hit, Overlap, QueryOptions, Ray } from "./wire/queries.js";
import { readEvents } from "./wire/read_events.js";
import { cameraMessage, optionsMessage, pinsMessage } from "./wire/requests.js";
import { readInspection, readStats, readVisibility } from "./wire/requests.js";
import type { Camera, Inspection, Pin, Stats, StreamOptions, Visibility, Wind } from "./wire/requests.js";
import { collidersMessage, grabsMessage, readForces } from "./wire/touch.js";
import type { Collider, Grab } from "./wire/touch.js";

/** An edit carries an id by which the daemon knows it again, and the others only replace themselves. */
const REPEATABLE_TYPES: unknown[] = ["edit", "pins", "events"];

type Listeners = { [Name in keyof ClientEvents]: Set<(value: ClientEvents[Name]) => void> };

/** A subscription to a daemon, which outlasts lost connections. */
export class Client {
  readonly #dialer: Dialer;
  readonly #shelf: Shelf;
  readonly #options: ClientOptions;
  readonly #listeners: Listeners = {
    status: new Set(),
    welcome: new Set(),
    frame: new Set(),
    forces: new Set(),
    cancelled: new Set(),
    event: new Set(),
    bytes: new Set(),
    error: new Set(),
  };
  /** The latest camera, options, pins, colliders, grabs and place among the events, which die with a connection and so are sent again. */
  readonly #inputs = new Map<unknown, Fields>();
  #link: Link;
  #replica = new Replica();
  #clock = new RenderClock();
  #status: Status = "connecting";
  #welcomedMs: number | undefined;
  /** Requests for the next connection. */
  #waiting: Asked[] = [];
  #retry: ReturnType<typeof setTimeout> | undefined;
  #bytesReceived = 0;
  /** The latest request to follow events, and the latest to be answered. Each keeps up with them. */
  #following: { after?: bigint } | undefined;
  #followed: { after?: bigint } | undefined;

  /** `address` is `HOST:PORT`, or a `ws`, `wss`, `http` or `https` URL. */
  constructor(address: string, options: ClientOptions = {}) {
    const needsTls = options.ca !== undefined || options.serverName !== undefined;
    this.#dialer = new Dialer([address, ...(options.fallbacks ?? [])], needsTls);
    this.#options = options;
    this.#shelf = new Shelf(options.models);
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

  /** Options for a query that meets exactly what this client draws now. */
  get shown(): QueryOptions {
    return { viewer: this.#replica.welcome?.viewer, tick: this.tick };
  }

  /** Of the daemon in use, or the next to be tried. */
  get url(): string {
    return this.#dialer.url;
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
        reject(this.#closedError());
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
    await this.#ask(message);
    this.#inputs.set(message.type, message);
  }

  /** Changes the wind for every viewer. Returns the tick at which the change begins. */
  async setWind(wind: Wind): Promise<number> {
    return (await this.edit({ kind: "wind", ...wind })).tick;
  }

  /** Changes the forest for every viewer. If the connection is lost it is sent again, and applies once. */
  async edit(edit: Edit): Promise<Receipt> {
    return readReceipt(await this.#ask(editMessage(edit)));
  }

  /** Replaces the last colliders whole. */
  setColliders(colliders: readonly Collider[]): Promise<void> {
    return this.#replace(collidersMessage(colliders));
  }

  /** Replaces the last grabs whole, so an empty list lets go. */
  setGrabs(grabs: readonly Grab[]): Promise<void> {
    return this.#replace(grabsMessage(grabs));
  }

  /** The first thing that each ray meets, if any. */
  async castRays(rays: readonly Ray[], options: QueryOptions = {}): Promise<(Hit | undefined)[]> {
    return readHits(await this.#ask(raysMessage(rays, options)));
  }

  /** For line of sight: the share of light that gets along each ray, from 0 to 1. */
  async light(rays: readonly Ray[], options: QueryOptions = {}): Promise<number[]> {
    return readLight(await this.#ask(lightMessage(rays, options)));
  }

  /** The wind now at each point, in m/s, with force fields and shelter. */
  async windAt(pointsM: readonly Vec3[]): Promise<Vec3[]> {
    return readWinds(await this.#ask(windsMessage(pointsM)));
  }

  /** What reaches into a sphere. */
  async overlap(centreM: Vec3, radiusM: number, options: QueryOptions = {}): Promise<Overlap> {
    return readOverlap(await this.#ask(overlapMessage(centreM, radiusM, options)));
  }

  /** Has every event sent, from now or from `after` a sequence number, and on from the last after a lost connection. */
  followEvents(after?: number): Promise<void> {
    const message = { type: "events", after: after === undefined ? undefined : BigInt(after) };
    this.#following = message;
    return new Promise((done, reject) => {
      // Not after an await, since later events may arrive before that would resume.
      const resolve = (reply: Fields) => {
        message.after = BigInt(asInteger(reply.sequence, "sequence"));
        this.#inputs.set(message.type, (this.#followed = message));
        done();
      };
      this.#submit({ message, resolve, reject });
    });
  }

  /** Has the daemon copy its state file to a path on its own machine. */
  async backup(path: string): Promise<void> {
    await this.#ask({ type: "backup", path });
  }

  /** Sets the ticks between measures of motion, for every viewer. */
  async setLodWindow(ticks: number): Promise<void> {
    await this.#ask({ type: "configure", lod_window: ticks });
  }

  async stats(): Promise<Stats> {
    return readStats(await this.#ask({ type: "stats" }));
  }

  async inspect(tree: bigint): Promise<Inspection> {
    return readInspection(await this.#ask({ type: "inspect", tree }));
  }

  /** How much of each nearby tree the daemon thinks that the camera sees. It is costly: ask at most twice a second. */
  async visibility(): Promise<Visibility> {
    return readVisibility(await this.#ask({ type: "visibility" }));
  }

  /** A model as binary glTF. `detail` runs from 0, the finest, to 3. */
  async mesh(model: number, { detail = 0, leafCards = false } = {}): Promise<ArrayBuffer> {
    const reply = await this.#ask({ type: "mesh", model, detail, leaf_cards: leafCards });
    return new Uint8Array(asBytes(reply.glb, "glb")).buffer;
  }

  /** Advances a daemon that runs with `--clock step`. Returns its tick, after that tick's frame. */
  async step(ticks: number): Promise<number> {
    return asInteger((await this.#ask({ type: "step", ticks })).tick, "tick");
  }

  /**
   * Undoes every edit and break, for every viewer, and returns the tick. With `scene`, a file of the daemon's `--scenes`
   * folder, it changes to that scene: every client then gets another `welcome`, and loses its pins and grabs.
   */
  async reset({ scene }: { scene?: string } = {}): Promise<number> {
    return asInteger((await this.#ask({ type: "reset", scene })).tick, "tick");
  }

  close(): void {
    clearTimeout(this.#retry);
    this.#setStatus("closed");
    this.#link.close(this.#closedError());
    for (const asked of this.#waiting.splice(0)) asked.reject(this.#closedError());
  }

  #closedError(): SoughError {
    return new SoughError("disconnected", `the client of ${this.#dialer.url} is closed`);
  }

  #ask(message: Fields): Promise<Fields> {
    return new Promise((resolve, reject) => this.#submit({ message, resolve, reject }));
  }

  #submit(asked: Asked): void {
    if (this.#link.ended) this.#hold(asked, "there is no connection");
    else this.#link.ask(asked);
  }

  /** Sets an input that changes too often to queue: the next connection gets only the latest. */
  async #replace(message: Fields): Promise<void> {
    const before = this.#inputs.get(message.type);
    this.#inputs.set(message.type, message);
    try {
      await this.#ask(message);
    } catch (fault) {
      if (fault instanceof SoughError && fault.code === "disconnected" && this.#status !== "closed") return;
      if (this.#inputs.get(message.type) === message) this.#inputs.delete(message.type);
      if (before && !this.#inputs.has(message.type)) this.#inputs.set(message.type, before);
      throw fault;
    }
  }

  #reachEvent(sequence: number): void {
    if (this.#followed) this.#followed.after = BigInt(sequence);
    // Until it is answered, events of the tiles that are held can come out of turn.
    if (this.#following?.after === BigInt(sequence - 1)) this.#following.after = BigInt(sequence);
  }

  #hold(asked: Asked, why: string, hopeless = this.#status === "closed"): void {
    if (!hopeless && REPEATABLE_TYPES.includes(asked.message.type)) this.#waiting.push(asked);
    else asked.reject(new SoughError("disconnected", why));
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
    const reject = (fault: SoughError) => {
      if (fault.code !== "disconnected") this.#emit("error", fault);
    };
    if (!link.ended) link.ask({ message, resolve: () => undefined, reject });
  }

  #sendInputs(link: Link): void {
    // Before the camera, whose tiles' events would otherwise come out of turn.
    const resumed = this.#inputs.get("events");
    if (resumed) this.#sendInput(link, resumed);
    for (const message of this.#inputs.values()) if (message !== resumed) this.#sendInput(link, message);
  }

  #leaveScene(): void {
    this.#inputs.delete("pins");
    this.#inputs.delete("grabs");
    // A stepped clock has gone back, and numbers its events from the start again.
    if (this.#followed && this.#replica.welcome?.stepped) this.#followed.after = 0n;
    this.#sendInputs(this.#link);
  }

  #dial(): Link {
    const { encoding, softPlants, token, timeoutS = 15 } = this.#options;
    const encodings = encoding ? [encoding] : ENCODINGS;
    const roams = this.#options.reconnect !== false;
    const greeting = {
      encodings,
      kinds: softPlants ? ["soft"] : [],
      token,
      tls: { ca: this.#options.ca, servername: this.#options.serverName ?? this.#dialer.serverName },
      shelf: this.#shelf,
      timeoutMs: 1000 * timeoutS,
      movable: roams && this.#dialer.movable,
      hasChoice: () => roams && this.#dialer.hasChoice,
    };
    const link = new Link(this.#dialer.url, greeting, {
      bytes: (bytes) => {
        this.#bytesReceived += bytes.length;
        this.#emit("bytes", bytes);
      },
      message: (message) => this.#onMessage(message),
      closed: (reason, unanswered, redirect) => this.#onClosed(reason, unanswered, redirect),
    });
    this.#sendInputs(link);
    for (const asked of this.#waiting.splice(0)) link.ask(asked);
    return link;
  }

  #onMessage(message: Fields): void {
    const { type } = message;
    const { replica } = this.#link;
    if (type === "welcome" && replica.welcome) {
      this.#replica = replica;
      this.#clock = new RenderClock();
      this.#welcomedMs = performance.now();
      this.#setStatus("connected");
      this.#emit("welcome", replica.welcome);
    } else if (type === "frame" && replica.latestFrame) {
      this.#link.send({ type: "ack", frame: replica.latestFrame.number });
      this.#clock.noteFrame(replica.latestFrame.tick);
      this.#emit("frame", replica.latestFrame);
    } else if (type === "new_scene") {
      this.#leaveScene();
    } else if (type === "peers" && Array.isArray(message.addresses)) {
      this.#dialer.setPeers(message.addresses);
    } else if (type === "forces") {
      this.#emit("forces", readForces(message));
    } else if (type === "cancelled") {
      this.#emit("cancelled", { editId: asId(message.edit_id, "edit_id"), message: String(message.message) });
    } else if (type === "events") {
      for (const event of readEvents(message)) {
        this.#reachEvent(event.sequence);
        this.#emit("event", event);
      }
    }
  }

  #onClosed(reason: SoughError, unanswered: Asked[], redirect?: string): void {
    const hopeless =
      this.#status === "closed" || this.#options.reconnect === false || HOPELESS_CODES.includes(reason.code);
    const restored = [...this.#inputs.values()];
    for (const asked of unanswered)
      this.#hold(asked, reason.message, hopeless || restored.includes(asked.message));
    if (this.#status === "closed") return;
    const lastedMs = this.#welcomedMs === undefined ? 0 : performance.now() - this.#welcomedMs;
    this.#welcomedMs = undefined;
    if (!hopeless)
      this.#retry = setTimeout(() => (this.#link = this.#dial()), this.#dialer.fail(lastedMs, redirect));
    if (reason.code !== "moved") this.#emit("error", reason);
    if (hopeless) this.#setStatus("closed");
    else if (this.#status === "connected") this.#setStatus("reconnecting");
  }
}
