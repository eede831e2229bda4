import { execSync } from "node:child_process";
import type { TestContext } from "node:test";

import { chromium } from "playwright-core";
import type { Browser, Page } from "playwright-core";
import { PNG } from "pngjs";
import { Client } from "sough";

import { startDaemon } from "./daemon.js";

const FLAGS = ["--use-angle=gl-egl", "--ignore-gpu-blocklist", "--enable-gpu", "--disable-quic"];
export const PATIENCE_MS = 120_000; // Only ends a test that would hang.

/** The viewer's page, and a client that steps its daemon. */
export interface Visit {
  page: Page;
  client: Client;
}

export function launchChromium(): Promise<Browser> {
  const executablePath = process.env.SOUGH_CHROMIUM ?? String(execSync("command -v chromium")).trim();
  return chromium.launch({ executablePath, args: FLAGS });
}

/** Moves the daemon's clock on, then waits for the page to draw its last frame with nothing missing. */
export async function advance({ page, client }: Visit, ticks: number): Promise<void> {
  const pictures = Number(await page.getAttribute("#view", "data-pictures"));
  await page.waitForFunction(`view.dataset.pictures > ${pictures + 1}`);
  const tick = await client.step(ticks);
  await page.waitForSelector(`#view[data-tick="${tick}.00"][data-complete=true]`);
}

/** A small, bare page that looks north from `eyeM`, two seconds into a scene, with all that its console says. */
export async function openVisit(
  context: TestContext,
  scene: string,
  eyeM: [number, number, number],
): Promise<Visit & { complaints: string[] }> {
  const browser = await launchChromium();
  context.after(() => browser.close());
  const daemon = await startDaemon(scene, ["--clock", "step"]);
  context.after(() => daemon.stop());
  const page = await browser.newPage({ viewport: { width: 480, height: 320 } });
  const visit = {
    page,
    client: new Client(daemon.address, { softPlants: true }),
    complaints: [] as string[],
  };
  context.after(() => visit.client.close());
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("console", (line) => visit.complaints.push(line.text()));
  page.on("pageerror", (error) => visit.complaints.push(error.message));
  visit.client.setCamera({ eyeM, forward: [0, 0, -1] });
  await page.goto(
    `http://${daemon.address}/?quality=bare&antialias=off#eye=${eyeM.join()}&look=0,0&mode=fly`,
  );
  await advance(visit, 30);
  await advance(visit, 30);
  return visit;
}

export async function takePicture(page: Page): Promise<PNG> {
  const url = await page.evaluate<string>(
    "new Promise((done) => requestAnimationFrame(() => done(view.toDataURL())))",
  );
  return PNG.sync.read(Buffer.from(url.split(",")[1], "base64"));
}

/** By green alone, in one half of the picture, and by more than a drifting cloud would change it. */
export function countChanges({ data: before }: PNG, { data: after }: PNG, half = "upper"): number {
  const inHalf = (i: number) => half === (i < before.length / 2 ? "upper" : "lower");
  return before.filter((value, i) => i % 4 === 1 && inHalf(i) && Math.abs(value - after[i]) > 24).length;
}
