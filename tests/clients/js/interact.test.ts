import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import type { TestContext } from "node:test";
import { promisify } from "node:util";

import { Client } from "sough";
import type { ForestEvent, Forces, Pose, Vec3 } from "sough";
import { Quaternion, Vector3 } from "three";

import { BIN, startDaemon } from "../../support/daemon.js";
import { startRelay } from "../../support/relay.js";

const SCENE = `sough: 1
wind: {speed: 0}
species: {birch: {preset: birch, height: 12}}
trees: [{species: birch, at: [3, 4], heading: 70, scale: 1.1}]
`;

function connect(context: TestContext, address: string): Client {
  const client = new Client(address);
  context.after(() => client.close());
  return client;
}

async function visit(context: TestContext) {
  const daemon = await startDaemon(SCENE, ["--clock", "step"]);
  context.after(() => daemon.stop());
  const client = connect(context, daemon.address);
  client.setCamera({ eyeM: [3, 6, 20], forward: [0, 0, -1] });
  await client.step(10);
  return { client, address: daemon.address, folder: dirname(daemon.scenePath) };
}

function poseNow(client: Client, tree = 0n): Pose {
  const pose = client.pose(tree, client.replica.latestFrame?.tick);
  assert.ok(pose);
  return pose;
}

function tipM(pose: Pose, joint: number): Vec3 {
  const [x, y, z] = pose.tipsM().subarray(3 * joint);
  return [x, y, z];
}

function leafCount(pose: Pose): number {
  return pose.model.leaves.joint.filter((_, leaf) => pose.hasLeaf(leaf)).length;
}

/** Each joint's tip, as the C SDK has it for a viewer that joins now. */
async function tipsInC(client: Client, address: string): Promise<number[][]> {
  const words = ["watch", address, "--eye", "3,6,20", "--look", "3,6,0", "--seconds", "0.5", "--csv", "-"];
  const watching = promisify(execFile)(join(BIN, "sough"), words, { maxBuffer: 1 << 28 });
  while (watching.child.exitCode === null) await client.step(1);
  const rows = (await watching).stdout.split("\n").map((line) => line.split(",").map(Number));
  const whole = rows.filter((row) => row.length === 8 && !row.some(Number.isNaN));
  return whole.filter(([tick]) => tick === whole.at(-1)?.[0]).map((row) => row.slice(2));
}

test("a felled tree falls smoothly, and lies where C has it", async (context) => {
  const { client, address } = await visit(context);
  const events: ForestEvent[] = [];
  client.on("event", (event) => events.push(event));
  const limb = poseNow(client).model.joints.inLevels[1];
  await client.edit({ kind: "sever", tree: 0n, joint: limb });
  await client.edit({ kind: "fell", tree: 0n, toward: [1, 0, 0] });
  const tick = await client.step(60);
  const top = limb - 1;
  const [before, between, after] = [1, 0.5, 0].map(
    (ago) => client.pose(0n, tick - ago)?.tipsM()[3 * top] ?? NaN,
  );
  assert.ok(before < between && between < after, `the top passes ${before}, ${between} and ${after}`);
  await client.step(600);
  assert.deepEqual(
    poseNow(client).pieces.map(({ state }) => state),
    ["resting", "resting"],
  );
  assert.ok(tipM(poseNow(client), top)[0] > 12 && tipM(poseNow(client), top)[1] < 4);
  assert.ok(events.some((event) => event.kind === "break" && event.cause === "edit" && event.joint === limb));
  assert.ok(
    events.some((event) => event.kind === "impact" && event.struck === "ground" && event.impulseNS[1] > 0),
  );
  assert.equal(events.filter(({ kind }) => kind === "rest").length, 2);
  const { hits } = await client.overlap(tipM(poseNow(client), limb), 0.2, { kinds: ["debris"] });
  assert.ok(hits.some((hit) => hit.what === "debris" && hit.piece === limb));

  await client.edit({ kind: "clear", tree: 0n, joint: limb });
  await client.step(1);
  const rows = await tipsInC(client, address);
  const pose = poseNow(client);
  const tipsM = pose.tipsM();
  const kept = [...pose.owners.keys()].filter((joint) => pose.hasJoint(joint));
  assert.ok(!kept.includes(limb));
  assert.deepEqual(
    rows.map(([joint]) => joint),
    kept,
  );
  // The rows are rounded to 0.01 mm, and C works in 32-bit floats.
  for (const [joint, , , ...inC] of rows)
    assert.ok(
      Math.hypot(...inC.map((valueM, axis) => valueM - tipsM[3 * joint + axis])) < 1e-4,
      `joint ${joint}`,
    );
});

test("a ray meets a pulled branch where it is drawn, and not where it rests", async (context) => {
  const { client } = await visit(context);
  const joint = poseNow(client).model.joints.inLevels[1] - 3;
  const [x, y, z] = tipM(poseNow(client), joint);
  let felt: Forces | undefined;
  client.on("forces", (forces) => (felt = forces));
  await client.setGrabs([{ id: 7, tree: 0n, joint, goalM: [x + 0.5, y, z], mostN: 500 }]);
  const tick = (await client.step(60)) - 0.5;
  const force = felt?.forces.at(0);
  assert.ok(force?.on === "grab" && force.id === 7 && force.forceN[0] < 0);
  const drawn = tipM(client.pose(0n, tick) ?? poseNow(client), joint);
  assert.ok(drawn[0] > x + 0.3);
  const rays = [drawn, [x, y, z]].map(([xM, yM, zM]) => {
    return { originM: [xM, yM, zM + 0.04] as const, direction: [0, 0, -1] as const, reachM: 0.08 };
  });
  const [hit, miss] = await client.castRays(rays, { ...client.shown, tick, kinds: ["wood"] });
  assert.ok(hit?.what === "wood" && hit.tree === 0n);
  assert.equal(miss, undefined);
  await client.setGrabs([]);
  await client.step(2);
  assert.deepEqual(felt?.forces, []);
});

test("the wind at each point has a gust that blows there", async (context) => {
  const { client } = await visit(context);
  await client.edit({ kind: "gust", atM: [50, 5, 0], radiusM: 10, speedMS: 40, toward: [0, 0, 1] });
  await client.step(40);
  const [inside, outside] = await client.windAt([
    [50, 5, 0],
    [-50, 5, 0],
  ]);
  assert.ok(inside[2] > 20 && Math.abs(outside[2]) < 10, `${inside.join()} and ${outside.join()}`);
});

test("trees are planted, shed and removed, and bad input is refused by name", async (context) => {
  const { client } = await visit(context);
  const plant = { kind: "plant", id: 99n, species: "birch", atM: [6, 0, 8], heightM: 6 } as const;
  const receipt = await client.edit(plant);
  assert.deepEqual(await client.edit(plant), receipt);
  const { tree = -1n } = receipt;
  await client.edit({ kind: "shed", tree: 0n, share: 0.5 });
  const tick = await client.step(20);
  assert.equal(client.replica.trees.size, 2);
  assert.ok(Math.abs(leafCount(poseNow(client)) / leafCount(poseNow(client, tree)) - 0.5) < 0.01);
  const heightsM = [1, 0.5, 0].map((ago) => {
    const leaves = client.replica.looseLeaves(tick - ago);
    return leaves.reduce((sumM, { positionM }) => sumM + positionM[1], 0) / leaves.length;
  });
  assert.ok(heightsM[0] > heightsM[1] && heightsM[1] > heightsM[2], `loose leaves at ${heightsM.join()} m`);
  await client.edit({ kind: "autumn", share: 1, durationS: 0.1 });
  await client.edit({ kind: "remove", tree: 0n });
  await client.step(10);
  assert.deepEqual([...client.replica.trees.keys()], [tree]);
  assert.equal(leafCount(poseNow(client, tree)), 0);

  const positionsM = Float32Array.of(20, 2, 0, 20, 2, 9, 29, 2, 0);
  await client.edit({ kind: "add_mesh", mesh: 5n, positionsM, indices: Uint32Array.of(0, 1, 2) });
  await client.step(1);
  const [hit] = await client.castRays([{ originM: [21, 5, 1], direction: [0, -1, 0], reachM: 9 }]);
  assert.ok(hit?.what === "mesh" && hit.mesh === 5n && Math.abs(hit.distanceM - 3) < 1e-4);
  const lines = [2, 9].map((reachM) => ({ originM: [21, 5, 1], direction: [0, -1, 0], reachM }) as const);
  assert.deepEqual(await client.light(lines, { kinds: ["mesh"] }), [1, 0]);
  await assert.rejects(client.edit({ kind: "fell", tree: 0n }), /no tree 0/);
  await assert.rejects(client.edit({ kind: "blast", atM: [0, 0, 0], radiusM: 5, speedMS: 1e9 }), /"speed"/);
  await assert.rejects(
    client.setColliders([{ id: 1, shape: "sphere", positionM: [0, 0, 0], radiusM: NaN }]),
    /"radius"/,
  );
  await assert.rejects(
    client.setColliders([{ id: 1, shape: "sphere", positionM: [0, 0, 0], radiusM: 1, mostN: -1 }]),
    /"most_n"/,
  );
});

test("a stump and a sawn log are posed where rays meet them", async (context) => {
  const { client } = await visit(context);
  await client.edit({ kind: "fell", tree: 0n, toward: [1, 0, 0], stumpM: 0.4 });
  await client.step(400);
  await client.edit({ kind: "sever", tree: 0n, joint: 0, along: 0.85 });
  await client.step(200);
  const { model, pieces, spans } = poseNow(client);
  assert.deepEqual(
    spans.map(({ owner }) => (owner < 0 ? "stump" : pieces[owner].joint)),
    ["stump", 65536, 0],
  );
  const axisM = new Vector3().fromArray(model.joints.tipM).sub(new Vector3().fromArray(model.joints.baseM));
  for (const { owner, from, to, transform } of spans.slice(0, 2)) {
    const middleM = axisM
      .clone()
      .multiplyScalar(((from + to) / 2) * (client.replica.trees.get(0n)?.scale ?? NaN))
      .applyQuaternion(new Quaternion().fromArray(transform, 4))
      .add(new Vector3().fromArray(transform));
    const { hits } = await client.overlap(middleM.toArray(), 0.01, { kinds: ["wood", "debris"] });
    assert.deepEqual(
      hits.map((hit) => (hit.what === "debris" ? hit.piece : hit.what)),
      [owner < 0 ? "wood" : 65536],
    );
  }
});

test("an edit that waits for its tick can be cancelled, and its sender is told", async (context) => {
  const { client, address } = await visit(context);
  await client.edit({ kind: "remove", tree: 0n, id: 77n, tick: 50 });
  const cancelled = client.next("cancelled");
  await connect(context, address).edit({ kind: "cancel", edit: 77n });
  assert.equal((await cancelled).editId, 77n);
  await client.step(60);
  assert.equal((await client.stats()).trees, 1);
});

test("a client follows a restore, a reset and a change of scene on one connection", async (context) => {
  const { client, folder } = await visit(context);
  const statuses: string[] = [];
  client.on("status", (status) => statuses.push(status));
  for (const undo of [() => client.edit({ kind: "restore", tree: 0n }), () => client.reset()]) {
    await client.edit({ kind: "remove", tree: 0n });
    await client.step(1);
    assert.equal(client.replica.trees.size, 0);
    await undo();
    await client.step(1);
    assert.equal(client.replica.trees.size, 1);
  }
  writeFileSync(join(folder, "oaks.yaml"), "sough: 1\ntrees: [{species: oak, id: 5, height: 6}]\n");
  await client.setPins([{ tree: 0n }]);
  await client.reset({ scene: "oaks.yaml" });
  await client.step(10);
  assert.deepEqual([[...client.replica.trees.keys()], client.replica.models.get(0)?.species], [[5n], "oak"]);
  assert.ok(poseNow(client, 5n));
  assert.deepEqual(statuses, []);
});

test("colliders, grabs, events and edits outlast a lost connection", async (context) => {
  const { client: stepper, address } = await visit(context);
  const relay = await startRelay(address);
  context.after(() => relay.stop());
  const game = connect(context, relay.address);
  const events: ForestEvent[] = [];
  game.on("event", (event) => events.push(event));
  await game.followEvents();
  const plant = (client: Client, xM: number) =>
    client.edit({ kind: "plant", species: "birch", atM: [xM, 0, 0] });
  await plant(stepper, 50);
  await Promise.all([game.next("event"), stepper.step(1)]);
  const joint = poseNow(stepper).model.joints.inLevels[1] - 3;
  const [x, y, z] = tipM(poseNow(stepper), joint);
  await game.setGrabs([{ id: 1, tree: 0n, joint, goalM: [x + 0.3, y, z], mostN: 100 }]);
  await game.setColliders([
    { id: 2, shape: "capsule", positionM: [x, y - 3, z], radiusM: 0.4, halfLengthM: 1 },
  ]);

  relay.cut();
  const unanswered = plant(game, 70);
  await plant(stepper, 60);
  await stepper.step(1);
  relay.mend();
  await unanswered;
  const pushed = new Set<string>();
  game.on("forces", ({ forces }) => forces.forEach(({ on, id }) => pushed.add(`${on} ${id}`)));
  await game.step(15);
  assert.deepEqual([...pushed].sort(), ["collider 2", "grab 1"]);
  assert.deepEqual(
    events.filter(({ kind }) => kind === "plant").map(({ pointM }) => pointM[0]),
    [50, 60, 70],
  );
});
