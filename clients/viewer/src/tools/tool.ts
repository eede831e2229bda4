import type { Client, Model } from "sough";
import type { Group, Vector2 } from "three";

import type { Aim } from "./aim.js";

/** What tools work with. */
export interface Bench {
  readonly client: Client;
  readonly aim: Aim;
  /** For what a tool draws. */
  readonly props: Group;
  species(): string;
}

/** Something held, from a press to its release. */
export interface Hold {
  move(place: Vector2): Promise<void>;
  /** Before each picture. */
  show?(): void;
  release(): Promise<void>;
}

export interface Tool {
  readonly name: string;
  readonly hint: string;
  /** Returns what it did, in words, or nothing if it missed. */
  tap?(bench: Bench, place: Vector2): Promise<string | undefined>;
  /** Returns nothing if it missed, and the drag then turns the camera. */
  press?(bench: Bench, place: Vector2): Promise<Hold | undefined>;
}

/** The joint itself or its nearest ancestor of this radius in the model, but never the trunk in place of a branch. */
export function sturdyJoint({ joints }: Model, joint: number, radiusM: number): number {
  const isSlight = (i: number) => joints.radiiM[2 * i] < radiusM;
  let sturdy = joint;
  while (isSlight(sturdy) && joints.level[joints.parent[sturdy]] > 0) sturdy = joints.parent[sturdy];
  return sturdy;
}
