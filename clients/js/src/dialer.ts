import { SoughError } from "./error.js";

const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 4000;

/** A daemon that welcomes a client and then turns it away must not reset the wait. */
const STEADY_AFTER_MS = 10_000;

const TLS_SCHEME = /^(wss|https):/i;

function urlOf(address: string, tls: boolean): string {
  if (!address.includes("://")) return `${tls ? "wss" : "ws"}://${address}`;
  if (tls && !TLS_SCHEME.test(address))
    throw new SoughError("invalid", `${address} has no TLS, which this client was told to use; write wss://`);
  return address.replace(/^http/i, "ws");
}

/** The host, unless it is a numeric address. */
function nameIn(url: string): string | undefined {
  const host = URL.canParse(url) ? new URL(url).hostname : "";
  return /^(\[|[\d.]*$)/.test(host) ? undefined : host;
}

/** Which daemon to try next, and when. */
export class Dialer {
  readonly #given: readonly string[];
  /** Those given, and then a cluster's. */
  #urls: readonly string[];
  #current = 0;
  #url: string;
  #redirected = false;
  #hasFreshPeers = false;
  #movable = true;
  #failures = 0;

  /** If the first address has TLS, or `needsTls` is set, then every connection has. */
  constructor(addresses: readonly string[], needsTls: boolean) {
    const tls = needsTls || TLS_SCHEME.test(addresses[0]);
    this.#given = this.#urls = addresses.map((address) => urlOf(address, tls));
    this.#url = this.#urls[0];
  }

  get url(): string {
    return this.#url;
  }

  /** For the certificate. A cluster gives numeric addresses, which go by the name of the first daemon. */
  get serverName(): string | undefined {
    return nameIn(this.#url) ?? nameIn(this.#given[0]);
  }

  /** Only until it has been welcomed or sent on, so that it is never sent in circles. */
  get movable(): boolean {
    return this.#movable;
  }

  /** Whether there is another daemon that is likely to be up, so that a silent one is not worth waiting for. */
  get hasChoice(): boolean {
    const hasPeers = this.#urls.length > this.#given.length + 1;
    return (hasPeers && this.#failures < this.#urls.length) || (this.#redirected && this.#failures === 0);
  }

  /** The other daemons of the cluster. The one in use comes last, since it may be all that is left. */
  setPeers(addresses: readonly unknown[]): void {
    this.#urls = [...this.#given, ...addresses.flatMap((address) => this.#beside(address) ?? []), this.#url];
    this.#hasFreshPeers = true;
  }

  /** After a connection that was up for `lastedMs`, which may be 0. Returns how long to wait. */
  fail(lastedMs: number, redirect?: string): number {
    if (lastedMs > STEADY_AFTER_MS) this.#failures = 0;
    if (this.#hasFreshPeers) this.#current = this.#given.length;
    else if (!this.#redirected) this.#current = (this.#current + 1) % this.#urls.length;
    const next = this.#beside(redirect);
    this.#url = next ?? this.#urls[this.#current];
    this.#redirected = next !== undefined;
    this.#hasFreshPeers = false;
    // To be sent on at the first try is no failure.
    const wasPlaced = this.#movable && this.#redirected;
    this.#movable &&= !wasPlaced && lastedMs === 0;
    if (wasPlaced) return 0;
    // Jitter keeps a restarted daemon from meeting all of its viewers at once.
    const rounds = Math.floor(this.#failures++ / this.#urls.length);
    return Math.min(FIRST_WAIT_MS * 2 ** rounds, LONGEST_WAIT_MS) * (1 - Math.random() / 2);
  }

  /** The scheme stays, so that a daemon cannot have the token sent in the clear. */
  #beside(address: unknown): string | undefined {
    if (typeof address !== "string" || address.includes("#")) return undefined;
    const url = `${this.#url.split("://")[0]}://${address}`;
    return URL.canParse(url) ? url : undefined;
  }
}
