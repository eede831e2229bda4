import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";

import { decode, encode } from "@msgpack/msgpack";
import { Client } from "sough";
import { WebSocketServer } from "ws";

import { ROOT, startCluster, startDaemon } from "../../support/daemon.js";

const SCENE = "sough: 1\ntrees: [{species: birch}]\n";
const TOKEN = "0123456789abcdef";

async function untilPosed(client: Client): Promise<number> {
  const before = client.bytesReceived;
  while (!client.pose(0n)) await client.next("frame");
  return client.bytesReceived - before;
}

void test("a client fails over, follows a redirect, keeps its models and retries an edit", async (t) => {
  const third = await startDaemon(SCENE);
  t.after(third.stop);
  const second = await startDaemon(SCENE, ["--redirect", third.address]);
  t.after(second.stop);
  const first = await startDaemon(SCENE);
  t.after(first.stop);
  const client = new Client(first.address, { fallbacks: [second.address] });
  t.after(() => client.close());
  await client.setPins([{ tree: 0n, toleranceM: 1 }]);
  const coldBytes = await untilPosed(client);

  for (const [daemon, speedMS] of [
    [first, 7],
    [second, 9],
  ] as const) {
    const lost = client.next("error");
    const stopped = daemon.stop();
    assert.equal((await lost).code, "shutdown");
    const edited = client.setWind({ speedMS });
    await assert.rejects(client.stats(), { code: "disconnected" });
    await client.next("welcome");
    assert.ok((await untilPosed(client)) < coldBytes / 5);
    assert.ok((await edited) > 0);
    await stopped;
  }
});

void test("a token is fetched for each connection, and a wrong one is not tried again", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "sough-"));
  t.after(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "tokens"), `view ${TOKEN}\n`);
  const daemon = await startDaemon(SCENE, ["--tokens", join(folder, "tokens")]);
  t.after(daemon.stop);

  const stranger = new Client(daemon.address, { token: "wrong" });
  assert.equal((await stranger.next("error")).code, "unauthorized");
  assert.equal(stranger.status, "closed");

  let calls = 0;
  const token = () => (calls++ ? Promise.resolve(TOKEN) : Promise.reject(new Error("the back end is down")));
  const viewer = new Client(daemon.address, { token });
  t.after(() => viewer.close());
  await viewer.next("welcome");
  await assert.rejects(viewer.setWind({ speedMS: 3 }), { code: "forbidden" });
});

void test("events that came before their answer are not asked for again", async (t) => {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  t.after(() => server.close());
  await once(server, "listening");
  // Each connection gives the next event, and only the second answers before it drops.
  const asked: number[][] = [];
  server.on("connection", (socket) => {
    const afters: number[] = [];
    const answers = asked.push(afters) === 2;
    socket.on("message", (bytes: Buffer) => {
      const { type, id, after } = decode(bytes) as { type: string; id: number; after: number };
      if (type !== "events") return;
      afters.push(after);
      const events = Buffer.alloc(96);
      events.writeUInt32LE(after + 1);
      socket.send(encode({ type, events }));
      if (answers) socket.send(encode({ type: "reply", id, sequence: after + 1 }));
      socket.close();
    });
  });
  const client = new Client(`127.0.0.1:${(server.address() as AddressInfo).port}`);
  t.after(() => client.close());
  const sequences: number[] = [];
  client.on("event", (event) => sequences.push(event.sequence));
  await client.followEvents(4);
  while (sequences.length < 4) await client.next("event");
  assert.deepEqual(asked, [[4], [5], [6], [7]]);
  assert.deepEqual(sequences, [5, 6, 7, 8]);
});

const skip = !process.env.CI && spawnSync("nats-server", ["--version"]).status !== 0 && "needs nats-server";

void test(
  "in a cluster a client joins its neighbour, and outlasts a dead and a silent daemon",
  { skip },
  async (t) => {
    const { processes, stop } = await startCluster(join(ROOT, "tests/samples/1/scene.yaml"));
    t.after(stop);
    const [first, second] = processes.keys();
    const visit = async (address: string, reconnect: boolean) => {
      const visitor = new Client(address, { reconnect });
      t.after(() => visitor.close());
      visitor.setCamera({ eyeM: [1, 3, 20], forward: [0, 0, -1] });
      await untilPosed(visitor);
      return visitor;
    };
    await visit(second, false);
    let client = await visit(first, true);
    // Until the first has heard of the neighbour, and has forgotten the last try.
    while (client.url !== `ws://${second}`) {
      client.close();
      await setTimeout(200);
      client = await visit(first, true);
    }

    const planted: bigint[] = [];
    client.on("event", ({ tree }) => planted.push(tree));
    await client.followEvents(0);
    for (const [tree, signal] of [
      [70n, "SIGKILL"],
      [71n, "SIGSTOP"],
    ] as const) {
      const victim = processes.get(client.url.slice("ws://".length)) ?? assert.fail();
      const edited = client.edit({ kind: "plant", species: "fork", tree, atM: [5, 0, 5] });
      process.kill(victim, signal);
      try {
        await client.next("welcome");
      } finally {
        if (signal === "SIGSTOP") process.kill(victim, "SIGCONT");
      }
      await edited;
      while (!client.pose(tree) || !planted.includes(tree)) await client.next("frame");
    }
    assert.deepEqual(planted, [70n, 71n]);
    assert.equal((await client.stats()).trees, 8);
  },
);
