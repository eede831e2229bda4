import { encode } from "@msgpack/msgpack";
import WebSocket from "isomorphic-ws";

import { SoughError, malformed } from "./error.js";
import { Replica } from "./replica.js";
import type { Encoding } from "./types.js";
import { asInteger, asText } from "./wire/fields.js";
import type { Fields } from "./wire/fields.js";
import { PROTOCOL } from "./wire/read_scene.js";

export interface LinkListener {
  /** Every message as it arrives, before it is read. */
  bytes(bytes: Uint8Array): void;
  /** Every message but an answer, after the replica has applied it. */
  message(message: Fields): void;
  /** Called once, last. */
  closed(reason: SoughError): void;
}

interface Asked {
  resolve(reply: Fields): void;
  reject(reason: SoughError): void;
}

function readReason(message: Fields): SoughError {
  return new SoughError(asText(message.code, "code"), asText(message.message, "message"));
}

/** One WebSocket from hello to goodbye: its replica, and the requests that await an answer. */
export class Link {
  readonly replica = new Replica();
  readonly #socket: WebSocket;
  readonly #listener: LinkListener;
  readonly #asked = new Map<number, Asked>();
  #unsent: Fields[] | undefined;
  #lastId = 0;
  #ended: SoughError | undefined;

  constructor(url: string, encodings: readonly Encoding[], listener: LinkListener) {
    this.#listener = listener;
    this.#unsent = [{ type: "hello", protocol: PROTOCOL, encodings }];
    this.#socket = new WebSocket(url);
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onopen = () => this.#flush();
    this.#socket.onmessage = ({ data }) => this.#receive(data);
    this.#socket.onerror = this.#socket.onclose = () =>
      this.close(new SoughError("disconnected", `there is no connection to ${url}`));
  }

  send(message: Fields): void {
    if (this.#unsent) this.#unsent.push(message);
    else if (!this.#ended) this.#socket.send(encode(message, { useBigInt64: true, ignoreUndefined: true }));
  }

  ask(message: Fields): Promise<Fields> {
    if (this.#ended) return Promise.reject(this.#ended);
    return new Promise((resolve, reject) => {
      this.#asked.set(++this.#lastId, { resolve, reject });
      this.send({ ...message, id: this.#lastId });
    });
  }

  close(reason: SoughError): void {
    if (this.#ended) return;
    this.#ended = new SoughError("disconnected", reason.message);
    this.#unsent = undefined;
    this.#socket.close();
    for (const asked of this.#asked.values()) asked.reject(this.#ended);
    this.#asked.clear();
    this.#listener.closed(reason);
  }

  #flush(): void {
    const unsent = this.#unsent ?? [];
    this.#unsent = undefined;
    for (const message of unsent) this.send(message);
  }

  #receive(data: unknown): void {
    if (this.#ended) return;
    let message: Fields | undefined;
    try {
      if (!(data instanceof ArrayBuffer)) throw malformed("a message is text; is this a sough server?");
      this.#listener.bytes(new Uint8Array(data));
      message = this.#settle(this.replica.receive(new Uint8Array(data)));
    } catch (fault) {
      if (!(fault instanceof SoughError)) throw fault;
      this.close(fault);
    }
    if (message) this.#listener.message(message);
  }

  /** Deals with an answer or a goodbye, and returns any other message. */
  #settle(message: Fields | undefined): Fields | undefined {
    if (message?.type === "goodbye") throw readReason(message);
    if (message?.type !== "reply" && message?.type !== "error") return message;
    const id = asInteger(message.id, "id");
    if (message.type === "reply") this.#asked.get(id)?.resolve(message);
    else this.#asked.get(id)?.reject(readReason(message));
    this.#asked.delete(id);
    return undefined;
  }
}
