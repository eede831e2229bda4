import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { encode } from "@msgpack/msgpack";
import { Client, Replica } from "sough";
import type { ClientOptions } from "sough";

import { BIN, startDaemon } from "../../support/daemon.js";

const SCENE = "sough: 1\ntrees: [{species: birch, at: [0, 0], height: 12}]\n";

function replayed(path: string): Replica {
  const [stream, replica] = [readFileSync(path), new Replica()];
  for (let at = 0; at < stream.length; at += 4 + stream.readUInt32BE(at))
    replica.receive(stream.subarray(at + 4, at + 4 + stream.readUInt32BE(at)));
  return replica;
}

function assertNear(ours: ArrayLike<number>, theirs: ArrayLike<number>, margin: number): void {
  assert.equal(ours.length, theirs.length);
  for (let i = 0; i < ours.length; i++)
    assert.ok(Math.abs(ours[i] - theirs[i]) <= margin, `item ${i} is ${ours[i]}, not ${theirs[i]}`);
}

async function joined(address: string, options: ClientOptions): Promise<Client> {
  const client = new Client(address, { ...options, reconnect: false });
  client.setCamera({ eyeM: [0, 8, 40], forward: [0, 0, 1], viewDistanceM: 50 });
  await client.step(1);
  client.close();
  return client;
}

function shippedModels(): Uint8Array {
  const folder = mkdtempSync(join(tmpdir(), "sough-"));
  try {
    writeFileSync(join(folder, "scene.yaml"), SCENE);
    execFileSync(join(BIN, "sough"), ["bake-scene", "scene.yaml", "--streamed", "--out", "out.sough"], {
      cwd: folder,
    });
    return readFileSync(join(folder, "out.sough"));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

test("coding 1 gives the models and trees that the exact sample has", () => {
  const [coded, exact] = ["models-1/coded.bin", "models-1/exact.bin"].map((name) =>
    replayed(`tests/samples/${name}`),
  );
  assert.ok(coded.models.size > 0 && coded.trees.has(90017n));
  for (const [id, { joints, leaves }] of coded.models) {
    assertNear(joints.tipM, exact.models.get(id)?.joints.tipM ?? [], 1e-3);
    assertNear(joints.ownBend, exact.models.get(id)?.joints.ownBend ?? [], 1e-3);
    assertNear(leaves.sizeM, exact.models.get(id)?.leaves.sizeM ?? [], 0.01);
    assertNear(leaves.flutterPhase, exact.models.get(id)?.leaves.flutterPhase ?? [], 0);
  }
  for (const [id, tree] of coded.trees)
    assertNear(tree.positionM, exact.trees.get(id)?.positionM ?? [], 1e-3);
});

test("shipped models are the same, and are not sent", async () => {
  const models = shippedModels();
  const daemon = await startDaemon(SCENE, ["--clock", "step"]);
  try {
    const [cold, warm] = [await joined(daemon.address, {}), await joined(daemon.address, { models })];
    assert.ok(warm.replica.models.get(0)?.leaves.count);
    assert.deepEqual(warm.replica.models.get(0), cold.replica.models.get(0));
    assert.ok(Math.abs(cold.bytesReceived - warm.bytesReceived - models.length) < 300);
    assert.equal(warm.replica.latestFrame?.missingShare, 0);
  } finally {
    await daemon.stop();
  }
});

test("a file of models that is not sound is refused with the cause", () => {
  const file = readFileSync("tests/samples/models-1/streamed.sough");
  const changed = (at: number) => Uint8Array.from(file, (byte, i) => (i === at ? byte ^ 2 : byte));
  for (const [models, cause] of [
    [changed(0), /is not a baked scene/],
    [changed(8), /has format 3/],
    [changed(200), /damaged at asset 1 of 2/],
    [file.subarray(0, -1), /cut short/],
  ] as const)
    assert.throws(() => new Client("127.0.0.1:0", { models }), cause);
});

test("a falling piece that a frame leaves out stays where it was", () => {
  const replica = replayed("tests/samples/models-1/coded.bin");
  const words = (...rows: (Uint32Array | Float32Array)[]) =>
    Buffer.concat(rows.map(({ buffer }) => new Uint8Array(buffer)));
  const pose = (yM: number) => Float32Array.of(0, yM, 0, 0, 0, 0, 1);
  const news = (state: number) =>
    encode({
      type: "tree",
      tree: 0,
      x: 0,
      z: 0,
      shed: 0,
      pieces: words(Uint32Array.of(1, state, 0), pose(9)),
    });
  const header = { type: "frame", tolerance_px: 2, wind_speed: 0, wind_direction: 0, grids: [], trees: [] };
  const heightAfter = (tick: number, falling?: Uint8Array) => {
    replica.receive(encode({ ...header, frame: tick, tick, falling }, { ignoreUndefined: true }));
    return replica.latestFrame?.falling.get(0n)?.get(1)?.positionM[1];
  };
  replica.receive(news(1));
  assert.equal(heightAfter(1, words(Uint32Array.of(0, 0, 1), pose(5))), 5);
  assert.equal(heightAfter(2), 5);
  replica.receive(news(2));
  assert.equal(heightAfter(3), undefined);
});
