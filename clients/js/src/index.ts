export { Client } from "./client.js";
export type { ClientEvents, ClientOptions, Status } from "./client.js";
export { SoughError } from "./error.js";
export type { Pose } from "./pose/moment.js";
export { Replica } from "./replica.js";
export type { Encoding, Frame, LeafMode, Model, Quat, Tile, Tree, Vec3, Welcome } from "./types.js";
export type { Camera, Inspection, Pin, Stats, StreamOptions, Wind } from "./wire/requests.js";
