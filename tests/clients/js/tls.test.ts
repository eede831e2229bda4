import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

import { Client } from "sough";
import type { ClientOptions } from "sough";

import { startDaemon } from "../../support/daemon.js";

const SCENE = "sough: 1\ntrees: [{species: birch}]\n";

const folder = mkdtempSync(join(tmpdir(), "sough-"));
after(() => rmSync(folder, { recursive: true }));
const request = "req -x509 -newkey ed25519 -nodes -subj /CN=own -addext subjectAltName=DNS:localhost";
execFileSync("openssl", `${request} -keyout key -out crt`.split(" "), { cwd: folder, stdio: "ignore" });
const TLS = ["--tls-cert", join(folder, "crt"), "--tls-key", join(folder, "key")];
const ca = readFileSync(join(folder, "crt"), "utf8");

async function complaint(address: string, options: ClientOptions = {}): Promise<string> {
  return (await new Client(address, { ...options, reconnect: false }).next("error")).message;
}

void test("a client keeps to TLS and to its first name, and says why it cannot connect", async (t) => {
  const plain = await startDaemon(SCENE);
  t.after(plain.stop);
  const second = await startDaemon(SCENE, TLS);
  t.after(second.stop);
  const first = await startDaemon(SCENE, [...TLS, "--redirect", plain.address]);
  t.after(first.stop);
  const named = `wss://${first.address.replace("127.0.0.1", "localhost")}`;

  assert.match(await complaint(named), /self.signed/);
  assert.match(await complaint(first.address, { ca }), /does not match/);
  assert.match(await complaint(named, { ca, serverName: "a.example" }), /does not match/);
  assert.match(await complaint(first.address), /needs TLS/);
  assert.match(await complaint(`https://${plain.address}`), /does not speak TLS/);
  assert.throws(() => new Client(named, { fallbacks: [`ws://${plain.address}`] }), { code: "invalid" });

  const client = new Client(named, { ca, fallbacks: [second.address] });
  t.after(() => client.close());
  await client.setPins([{ tree: 0n, toleranceM: 1 }]);
  while (!client.pose(0n)) await client.next("frame");
  const errors: string[] = [];
  client.on("error", ({ message }) => errors.push(message));
  await Promise.all([client.next("welcome"), first.stop()]);
  assert.equal(client.url, `wss://${second.address}`);
  assert.match(errors[1], /does not speak TLS/);
});
