import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";

import { Client, Replica } from "sough";
import type { Encoding } from "sough";

import { BIN, startDaemon } from "../../support/daemon.js";

const NEAR = 18446744073709551557n;
const SCENE = `sough: 1
wind: {speed: 7}
species: {frond: {preset: banana, soft: {elements: 150}}}
trees:
  - {species: aspen, id: ${NEAR}, at: [0, 0, 0], rotation: [0, 0.6, 0, 0.8], scale: 1.2}
  - {species: aspen, at: [9, -90], heading: 70}
  - {species: aspen, at: [0, 200], heading: 190}
  - {species: frond, at: [1, 5, 7], heading: 30, scale: 0.9}
  - {species: frond, at: [0, 300], heading: 250}
`;

/** C works in 32-bit floats, whose spacing at 200 m is 0.015 mm, along chains of dozens of joints. */
const ROUNDING = 1e-4;

async function record(encoding: Encoding): Promise<Uint8Array[]> {
  const daemon = await startDaemon(SCENE, ["--clock", "step"]);
  const client = new Client(daemon.address, { encoding, reconnect: false, softPlants: true });
  const messages: Uint8Array[] = [];
  client.on("bytes", (bytes) => messages.push(bytes));
  try {
    client.setCamera({ eyeM: [0, 8, 12], forward: [0, 0, -1] });
    await client.edit({ kind: "autumn", share: 0.4, durationS: 0.1 });
    await client.edit({ kind: "shed", tree: 1n, share: 0.9 });
    await client.step(60);
    // The stream ends while levels fade out.
    client.setOptions({ cut: 1, leaves: "articulated" });
    await client.step(14);
    assert.equal(client.replica.welcome?.encoding, encoding);
    return messages;
  } finally {
    client.close();
    await daemon.stop();
  }
}

function poseInC(messages: Uint8Array[], tree: bigint, tick: number): Float32Array {
  const framed = messages.flatMap((body) => [
    Buffer.from(Uint32Array.of(body.length).buffer).reverse(),
    body,
  ]);
  const words = [String(tree), String(tick)];
  const output = execFileSync(join(BIN, "../tests/pose_stream"), words, { input: Buffer.concat(framed) });
  return new Float32Array(new Uint8Array(output).buffer);
}

for (const encoding of ["plain", "compact"] as const)
  test(`JavaScript and C pose the same ${encoding} bytes alike`, async (context) => {
    const messages = await record(encoding);
    const replica = new Replica();
    for (const message of messages) replica.receive(message);
    assert.ok(replica.latestFrame?.records.get(NEAR)?.limbs.length, "some leaves are articulated");
    assert.ok(replica.latestFrame.records.has(2n), "a soft plant is streamed");
    const details: number[] = [];
    let worst = 0;
    for (const tree of [NEAR, 0n, 1n, 2n, 3n])
      for (const tick of [59.5, 66.25, 73.7, 80]) {
        const pose = replica.pose(tree, tick);
        assert.ok(pose);
        details.push(pose.detail);
        const ours = [...pose.joints, ...pose.leaves()]
          .filter((_, i) => i % 8 !== 3)
          .concat(...pose.surfaceM());
        const theirs = poseInC(messages, tree, tick);
        assert.equal(ours.length, theirs.length);
        worst = ours.reduce((most, value, i) => Math.max(most, Math.abs(value - theirs[i])), worst);
      }
    context.diagnostic(`largest difference: ${worst}`);
    assert.ok(details.includes(0) && details.some((detail) => detail % 1 > 0), details.join());
    assert.ok(worst < ROUNDING, String(worst));
  });
