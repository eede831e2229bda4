import { encode } from "@msgpack/msgpack";
import WebSocket from "isomorphic-ws";

import { SoughError, malformed } from "./error.js";
import { Replica } from "./replica.js";
import type { Shelf } from "./shelf.js";
import type { Encoding } from "./types.js";
import { asInteger, asText } from "./wire/fields.js";
import type { Fields } from "./wire/fields.js";
import { PROTOCOL } from "./wire/read_scene.js";

const PING_AFTER_MS = 5000;

export interface Greeting {
  encodings: readonly Encoding[];
  kinds: readonly string[];
  /** May take its time, such as to fetch a fresh token. */
  token?: string | (() => string | Promise<string>);
  shelf: Shelf;
  timeoutMs: number;
}

export interface LinkListener {
  /** Every message as it arrives, before it is read. */
  bytes(bytes: Uint8Array): void;
  /** Every message but an answer, after the replica has applied it. */
  message(message: Fields): void;
  /** Called once, last, with the requests that got no answer, and any address that a goodbye gave. */
  closed(reason: SoughError, unanswered: Asked[], redirect?: string): void;
}

export interface Asked {
  message: Fields;
  resolve(reply: Fields): void;
  reject(reason: SoughError): void;
}

function readReason(message: Fields): SoughError {
  return new SoughError(asText(message.code, "code"), asText(message.message, "message"));
}

/** One WebSocket from hello to goodbye: its replica, and the requests that await an answer. */
export class Link {
  readonly replica: Replica;
  readonly #socket: WebSocket;
  readonly #listener: LinkListener;
  readonly #asked = new Map<number, Asked>();
  readonly #watchdog: ReturnType<typeof setInterval>;
  #unsent: Fields[] | undefined = [];
  #lastId = 0;
  #ended = false;
  #redirect: string | undefined;
  #quietMs = 0;

  constructor(url: string, greeting: Greeting, listener: LinkListener) {
    this.replica = new Replica(greeting.shelf);
    this.#listener = listener;
    this.#socket = new WebSocket(url);
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onopen = () =>
      void this.#greet(greeting).catch((fault: unknown) =>
        this.close(new SoughError("disconnected", `there is no token for ${url}: ${String(fault)}`)),
      );
    this.#socket.onmessage = ({ data }) => this.#receive(data);
    this.#socket.onerror = this.#socket.onclose = () =>
      this.close(new SoughError("disconnected", `there is no connection to ${url}`));
    // Turns of the timer are counted, and not the clock, so a page that slept does not blame the daemon.
    const periodMs = Math.min(PING_AFTER_MS, greeting.timeoutMs / 3);
    this.#watchdog = setInterval(() => {
      if (this.#quietMs >= greeting.timeoutMs)
        this.close(new SoughError("disconnected", `${url} has not answered for ${this.#quietMs / 1000} s`));
      else if (!this.#unsent) this.send({ type: "ping" });
      this.#quietMs += periodMs;
    }, periodMs);
  }

  get ended(): boolean {
    return this.#ended;
  }

  send(message: Fields): void {
    if (this.#unsent) this.#unsent.push(message);
    else if (!this.#ended) this.#socket.send(encode(message, { useBigInt64: true, ignoreUndefined: true }));
  }

  /** Only while it has not ended. */
  ask(asked: Asked): void {
    this.#asked.set(++this.#lastId, asked);
    this.send({ ...asked.message, id: this.#lastId });
  }

  close(reason: SoughError): void {
    if (this.#ended) return;
    this.#ended = true;
    this.#unsent = undefined;
    clearInterval(this.#watchdog);
    this.#socket.close();
    this.#listener.closed(reason, [...this.#asked.values()], this.#redirect);
  }

  async #greet({ encodings, kinds, token, shelf }: Greeting): Promise<void> {
    const secret = typeof token === "function" ? await token() : token;
    this.#unsent?.unshift({
      type: "hello",
      protocol: PROTOCOL,
      encodings,
      kinds,
      token: secret,
      cached: shelf.hashes(),
    });
    this.#flush();
  }

  #flush(): void {
    const unsent = this.#unsent ?? [];
    this.#unsent = undefined;
    for (const message of unsent) this.send(message);
  }

  #receive(data: unknown): void {
    if (this.#ended) return;
    this.#quietMs = 0;
    try {
      if (!(data instanceof ArrayBuffer)) throw malformed("a message is text; is this a sough server?");
      this.#listener.bytes(new Uint8Array(data));
      const message = this.#settle(this.replica.receive(new Uint8Array(data)));
      if (message) this.#listener.message(message);
    } catch (fault) {
      if (!(fault instanceof SoughError)) throw fault;
      this.close(fault);
    }
  }

  /** Deals with an answer or a goodbye, and returns any other message. */
  #settle(message: Fields | undefined): Fields | undefined {
    if (message?.type === "goodbye") {
      if (typeof message.address === "string") this.#redirect = message.address;
      throw readReason(message);
    }
    if (message?.type !== "reply" && message?.type !== "error") return message;
    const id = asInteger(message.id, "id");
    if (message.type === "reply") this.#asked.get(id)?.resolve(message);
    else this.#asked.get(id)?.reject(readReason(message));
    this.#asked.delete(id);
    return undefined;
  }
}
