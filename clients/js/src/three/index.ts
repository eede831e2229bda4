export { Forest } from "./forest.js";
export type { Drawn, ForestSettings } from "./forest.js";
export { LEVEL_COLOURS, MOTION_COLOURS, VISIBILITY_COLOURS } from "./materials.js";
export type { Colouring } from "./materials.js";
