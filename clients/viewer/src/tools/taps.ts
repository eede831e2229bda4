// The tools that make one edit where they are clicked or tapped.
import type { Edit } from "sough";
import { Vector3 } from "three";

import { sturdyJoint } from "./tool.js";
import type { Tool } from "./tool.js";

/** The loss of thinner wood than this would hardly be seen. */
const CUT_RADIUS_M = 0.02;
const ROTOR_HEIGHT_M = 12;

export const CUT: Tool = {
  name: "Cut",
  hint: "Choose a branch to cut off.",
  async tap({ client, aim }, place) {
    const hit = await aim.find(place, ["wood", "leaf"]);
    const tree = hit && client.replica.trees.get(hit.tree);
    const model = tree && client.replica.models.get(tree.model);
    if (!model) return undefined;
    await client.edit({
      kind: "sever",
      tree: tree.id,
      joint: sturdyJoint(model, hit.joint, CUT_RADIUS_M / tree.scale),
    });
    return "Cut.";
  },
};

export const FELL: Tool = {
  name: "Fell",
  hint: "Choose a tree. It falls away from you, to the right.",
  async tap({ client, aim }, place) {
    const hit = await aim.find(place, ["wood", "leaf"]);
    if (!hit) return undefined;
    // A tree that fell straight away would be hard to see falling.
    const { x, z } = aim.ray(place).direction.applyAxisAngle(new Vector3(0, 1, 0), -Math.PI / 3);
    await client.edit({ kind: "fell", tree: hit.tree, toward: [x, 0, z] });
    return "Timber!";
  },
};

export const PLANT: Tool = {
  name: "Plant",
  hint: "Choose a place on the ground.",
  async tap(bench, place) {
    const hit = await bench.aim.find(place, ["ground"]);
    if (!hit) return undefined;
    const species = bench.species();
    await bench.client.edit({ kind: "plant", species, atM: hit.pointM, headingDeg: 360 * Math.random() });
    return `Planted: ${species}.`;
  },
};

export const REMOVE: Tool = {
  name: "Remove",
  hint: "Choose a tree to remove, or fallen wood to clear away.",
  async tap({ client, aim }, place) {
    const hit = await aim.find(place, ["wood", "leaf", "debris"]);
    if (!hit) return undefined;
    const { tree } = hit;
    await client.edit(
      hit.what === "debris" ? { kind: "clear", tree, joint: hit.piece } : { kind: "remove", tree },
    );
    return hit.what === "debris" ? "Cleared away." : "Removed.";
  },
};

function fieldTool(name: string, what: string, edit: (atM: Vector3, sight: Vector3) => Edit): Tool {
  return {
    name,
    hint: `Choose a tree or the ground for ${what}.`,
    async tap({ client, aim }, place) {
      const hit = await aim.find(place, ["wood", "leaf", "debris", "ground", "mesh"]);
      if (!hit) return undefined;
      await client.edit(edit(new Vector3(...hit.pointM), aim.ray(place).direction));
      return `${name} set off.`;
    },
  };
}

export const FIELDS = [
  fieldTool("Blast", "a blast", (atM) => ({ kind: "blast", atM: atM.toArray(), radiusM: 20, speedMS: 70 })),
  fieldTool("Gust", "a gust from your left", (atM, { x, z }) => {
    return { kind: "gust", atM: atM.toArray(), toward: [-z, 0, x], radiusM: 20, speedMS: 22, durationS: 4 };
  }),
  fieldTool("Downwash", "a helicopter to hover over", ({ x, y, z }) => {
    return { kind: "downwash", atM: [x, y + ROTOR_HEIGHT_M, z], radiusM: 7, speedMS: 25, durationS: 8 };
  }),
  fieldTool("Vortex", "a whirlwind", (atM) => {
    return { kind: "vortex", atM: atM.toArray(), radiusM: 15, speedMS: 28, durationS: 8 };
  }),
];
