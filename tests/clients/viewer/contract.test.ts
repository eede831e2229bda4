// What the shaders really draw, read back in real Chromium, against the exact pose and against `sough bake`.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import type { TestContext } from "node:test";
import { promisify } from "node:util";

import type { JSHandle, Page } from "playwright-core";
import { build } from "vite";
import type { Rollup } from "vite";

import { launchChromium } from "../../support/browser.js";
import type { Baked, Gauge, Measured } from "../../support/contract_page.js";
import { BIN, ROOT, startDaemon } from "../../support/daemon.js";

/** The viewer's own error may be this share of the tolerance. */
const OWN_SHARE = 0.2;
const TOLERANCE_PX = 2;
/** The figures in docs/javascript.md are from a thorough run, which is too slow for every change. */
const IS_THOROUGH = process.env.SOUGH_THOROUGH === "1";
const WINDS_MS = IS_THOROUGH ? [2, 4, 8, 14] : [4, 14];
const SPECIES = ["birch", "spruce", "aspen", ...(IS_THOROUGH ? ["oak", "pine"] : [])];
const DISTANCES_M = [25, 60, 150, 400, 1000, 2500];
const [FIRST_TICK, LAST_TICK, EVERY_TICKS] = [120, IS_THOROUGH ? 360 : 180, 30];

function sceneIn(windMS: number): string {
  const trees = DISTANCES_M.flatMap((distanceM, row) =>
    SPECIES.map((species, i) => {
      const at = [0.3 * (i - 2) * distanceM, -distanceM];
      return `{species: ${species}, height: 18, seed: 1, at: [${at.join(", ")}], heading: ${47 * (5 * row + i)}}`;
    }),
  );
  return `sough: 1\nwind: {speed: ${windMS}}\ntrees: [${trees.join(", ")}]\n`;
}

/** By tick. */
async function bake(scenePath: string): Promise<Map<number, Baked>> {
  const ticks = ["--ticks", `${FIRST_TICK}:${LAST_TICK}`, "--every", String(EVERY_TICKS)];
  const words = ["bake", scenePath, ...ticks, "--csv", "-"];
  const { stdout } = await promisify(execFile)(join(BIN, "sough"), words, { maxBuffer: 1 << 28 });
  const baked = new Map<number, Baked>();
  for (const row of stdout.trim().split("\n").slice(1)) {
    const [tick, tree, , , , ...endM] = row.split(",").map(Number);
    const trees = baked.get(tick) ?? {};
    (trees[tree] ??= []).push(...endM);
    baked.set(tick, trees);
  }
  return baked;
}

async function bundle(): Promise<string> {
  const entry = join(ROOT, "tests/support/contract_page.ts");
  const [{ output }] = (await build({
    configFile: false,
    logLevel: "error",
    resolve: { conditions: ["sough-source", "browser"] },
    build: {
      lib: { entry, name: "contract", formats: ["iife"] },
      rollupOptions: { treeshake: false },
      target: "esnext",
      minify: false,
      write: false,
    },
  })) as Rollup.RollupOutput[];
  return output[0].code;
}

/** A daemon accepts only its own origin, so the gauge runs in one of its pages. */
async function openGauge(page: Page, address: string, script: string): Promise<JSHandle<Gauge>> {
  await page.goto(`http://${address}/healthz`);
  return page.evaluateHandle<Gauge>(`${script}; new contract.Gauge()`);
}

function percentile(values: number[], share: number): number {
  return values.sort((a, b) => a - b)[Math.ceil(share * values.length) - 1];
}

function report(context: TestContext, name: string, pairs: Measured[]): void {
  if (pairs.length === 0) return;
  const [drawn, stream, own] = (
    [
      ["drawnPx", 0.95],
      ["streamPx", 0.95],
      ["ownPx", 1],
    ] as const
  ).map(([key, share]) =>
    percentile(
      pairs.map((pair) => pair[key]),
      share,
    ).toFixed(3),
  );
  context.diagnostic(
    `${name}: ${pairs.length} pairs; p95 drawn ${drawn}, stream ${stream}; worst own ${own} px`,
  );
}

/** Against the tolerance asked for, since a forced cut loosens the one that frames report. */
function checkOwnError(pairs: Measured[], tolerancePx: number): void {
  assert.equal(new Set(pairs.map(({ tree }) => tree)).size, SPECIES.length * DISTANCES_M.length);
  assert.deepEqual(pairs.filter(({ ownPx }) => !(ownPx < OWN_SHARE * tolerancePx)).slice(0, 3), []);
}

async function checkContract(context: TestContext, gauge: JSHandle<Gauge>, scenePath: string): Promise<void> {
  const pairs: Measured[] = [];
  let now = 0;
  for (const [tick, baked] of await bake(scenePath)) {
    now = await gauge.evaluate((g, [ticks, px]) => g.step(ticks, px), [tick - now, TOLERANCE_PX]);
    // Playwright passes one string far faster than many numbers.
    const given = { tick, baked: JSON.stringify(baked) };
    pairs.push(
      ...(await gauge.evaluate(
        (g, { tick, baked }) => g.measureTips(tick, JSON.parse(baked) as Baked),
        given,
      )),
    );
  }
  report(context, "all", pairs);
  context.diagnostic(
    `${pairs.filter(({ drawnPx }) => drawnPx > TOLERANCE_PX).length} are drawn over ${TOLERANCE_PX} px out`,
  );
  report(
    context,
    "branches streamed",
    pairs.filter(({ detail }) => detail > 1),
  );
  report(
    context,
    "trunk only",
    pairs.filter(({ detail }) => detail > 0 && detail <= 1),
  );
  report(
    context,
    "not streamed",
    pairs.filter(({ detail }) => detail === 0),
  );
  checkOwnError(pairs, TOLERANCE_PX);
  assert.ok(
    pairs.every(({ detail, isBlended }) => isBlended === (detail === 0)),
    "far trees take the cheap lean",
  );
  const within = pairs.filter(({ drawnPx, tolerancePx }) => drawnPx <= tolerancePx);
  assert.ok(
    within.length >= 0.95 * pairs.length,
    `${within.length} of ${pairs.length} are within the tolerance`,
  );
}

/** A tree that the daemon thinks hidden has so low a cut, however near it is. */
async function checkLowCut(context: TestContext, gauge: JSHandle<Gauge>, cut: number, tolerancePx: number) {
  const tick = await gauge.evaluate((g, [cut, px]) => g.step(45, px, { cut }), [cut, tolerancePx]);
  const pairs = await gauge.evaluate((g, tick) => g.measureTips(tick - 0.5), tick);
  context.diagnostic(
    `cut ${cut} at ${tolerancePx} px: worst own ${Math.max(...pairs.map(({ ownPx }) => ownPx)).toFixed(3)} px`,
  );
  checkOwnError(pairs, tolerancePx);
}

async function checkMeshes(context: TestContext, gauge: JSHandle<Gauge>, cut: number): Promise<void> {
  const tick = await gauge.evaluate((g, [cut, px]) => g.step(45, px, { cut }), [cut, TOLERANCE_PX]);
  for (const part of ["wood", "leaves"] as const) {
    const meshes = await gauge.evaluate((g, { tick, part }) => g.measureMeshes(tick, part), { tick, part });
    const worstPx = Math.max(...meshes.map(({ px }) => px));
    context.diagnostic(
      `cut ${cut}: worst own ${worstPx.toFixed(3)} px of ${meshes.length} meshes of ${part}`,
    );
    assert.ok(meshes.length > 0 && worstPx < OWN_SHARE * TOLERANCE_PX, `${part} is ${worstPx} px out`);
  }
}

test("what the shaders draw", async (context) => {
  const [browser, script] = await Promise.all([launchChromium(), bundle()]);
  context.after(() => browser.close());
  const page = await browser.newPage();
  for (const windMS of WINDS_MS)
    await context.test(`at ${windMS} m/s`, async (context) => {
      const daemon = await startDaemon(sceneIn(windMS), ["--clock", "step"]);
      context.after(() => daemon.stop());
      const gauge = await openGauge(page, daemon.address, script);
      await gauge.evaluate((g, address) => g.join(address, "compact"), daemon.address);
      await context.test("keeps the contract", (context) => checkContract(context, gauge, daemon.scenePath));
      await context.test("is the pose of trunks alone", (context) => checkLowCut(context, gauge, 0, 2));
      await context.test("is the pose of no stream", (context) => checkLowCut(context, gauge, -1, 2));
      await context.test("and at a fine tolerance", (context) => checkLowCut(context, gauge, -1, 0.25));
      for (const cut of [-1, 0])
        await context.test(`in every mesh, at cut ${cut}`, (context) => checkMeshes(context, gauge, cut));
      if (windMS !== 4) return;
      await gauge.evaluate((g, address) => g.join(address, "plain"), daemon.address);
      await context.test("is the pose of plain limbs", (context) => checkLowCut(context, gauge, 1, 0.25));
    });
});
