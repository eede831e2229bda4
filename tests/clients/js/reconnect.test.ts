import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { Client } from "sough";

import { startDaemon } from "../../support/daemon.js";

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
