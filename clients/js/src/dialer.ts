const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 4000;

/** A daemon that welcomes a client and then turns it away must not reset the wait. */
const STEADY_AFTER_MS = 10_000;

function urlOf(address: string): string {
  return address.includes("://") ? address.replace(/^http/, "ws") : `ws://${address}`;
}

/** Which daemon to try next, and when. */
export class Dialer {
  readonly #urls: string[];
  #current = 0;
  #redirect: string | undefined;
  #failures = 0;

  constructor(addresses: readonly string[]) {
    this.#urls = addresses.map(urlOf);
  }

  get url(): string {
    return this.#redirect ?? this.#urls[this.#current];
  }

  /** After a connection that was up for `lastedMs`, which may be 0. Returns how long to wait. */
  fail(lastedMs: number, redirect?: string): number {
    if (lastedMs > STEADY_AFTER_MS) this.#failures = 0;
    // The scheme stays, so that a goodbye cannot have the token sent in the clear.
    const next = `${this.url.split("://")[0]}://${redirect}`;
    if (!this.#redirect) this.#current = (this.#current + 1) % this.#urls.length;
    this.#redirect = redirect && URL.canParse(next) && !next.includes("#") ? next : undefined;
    // Jitter keeps a restarted daemon from meeting all of its viewers at once.
    const rounds = Math.floor(this.#failures++ / this.#urls.length);
    return Math.min(FIRST_WAIT_MS * 2 ** rounds, LONGEST_WAIT_MS) * (1 - Math.random() / 2);
  }
}
