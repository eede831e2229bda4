import { execSync } from "node:child_process";

import { chromium } from "playwright-core";
import type { Browser, Page } from "playwright-core";
import { PNG } from "pngjs";
import type { Client } from "sough";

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
