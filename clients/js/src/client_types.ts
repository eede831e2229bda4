import type { SoughError } from "./error.js";
import type { Encoding, Frame, Welcome } from "./types.js";
import type { ForestEvent } from "./wire/read_events.js";
import type { Forces } from "./wire/touch.js";

export type Status = "connecting" | "connected" | "reconnecting" | "closed";

export interface ClientOptions {
  /** Whether to try again after a failed or lost connection, and to go where a cluster says. True by default. */
  reconnect?: boolean;
  /** By default, the most compact that the server has. */
  encoding?: Encoding;
  /** Whether you can draw soft plants. Without this, their models are left out. */
  softPlants?: boolean;
  /** The whole of a file that `sough bake-scene` wrote. The daemon does not send what is in it. */
  models?: Uint8Array | ArrayBuffer;
  /** A function is called for each connection, so it can fetch a signed token that has not expired. */
  token?: string | (() => string | Promise<string>);
  /** In Node, the text of the certificates to trust instead of the usual roots. It turns TLS on. */
  ca?: string;
  /** In Node, the name that each certificate must have, if not that in the address. It turns TLS on. */
  serverName?: string;
  /** Other daemons of the same forest, to try in turn. If the first address has TLS, so do these. */
  fallbacks?: readonly string[];
  /** Give up on a connection that does not answer for this long. 15 by default. */
  timeoutS?: number;
}

export interface ClientEvents {
  status: Status;
  /** A new connection has begun, with a new replica. */
  welcome: Welcome;
  frame: Frame;
  /** On this client's colliders and grabs, for each tick in which one is pushed. */
  forces: Forces;
  /** An edit that was accepted for a later tick, and will not happen. */
  cancelled: { editId: bigint; message: string };
  /** From the tiles that are held, or after `followEvents` from the whole forest. */
  event: ForestEvent;
  /** Each message as it arrived. A Replica that is given them all holds the same forest. */
  bytes: Uint8Array;
  /** Why a connection ended, or why a camera or options were refused. */
  error: SoughError;
}
