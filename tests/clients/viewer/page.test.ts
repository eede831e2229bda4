// One visit to the page in real Chromium. The tests run in order, and each leaves it fit for the next.
import assert from "node:assert/strict";
import { test } from "node:test";

import type { Page } from "playwright-core";
import { Client } from "sough";

import { PATIENCE_MS, advance, countChanges, launchChromium, takePicture } from "../../support/browser.js";
import type { Visit } from "../../support/browser.js";
import { startDaemon } from "../../support/daemon.js";

const SCENE = `sough: 1
wind: {speed: 6}
species: {"<i>birch": {preset: birch, height: 12}}
trees: [{species: "<i>birch", at: [0, 0]}]
`;
/** Against the sky, so that whatever moves is the tree. */
const NEAR = "#eye=0,7,14&look=0,0&mode=fly";
const FAR = "#eye=0,7,110&look=0,0&mode=fly";
const TOKEN = "0123456789abcdef";

async function changedPixels(visit: Visit): Promise<number> {
  const picture = async () => {
    await advance(visit, 12);
    return takePicture(visit.page);
  };
  return countChanges(await picture(), await picture());
}

/** The marked tree's cut once it has settled, from a chart that was drawn after that. */
async function settledCut(visit: Visit): Promise<number> {
  await advance(visit, 150);
  await visit.page.evaluate("inspector.dataset.cut = 'stale'");
  await visit.page.waitForSelector("#inspector:not([data-cut=stale])");
  return Number(await visit.page.getAttribute("#inspector", "data-cut"));
}

async function fovDeg(page: Page): Promise<number> {
  return parseFloat((await page.textContent("#zoom-text")) ?? "");
}

async function checkCuts(visit: Visit): Promise<void> {
  const { page } = visit;
  await page.mouse.click(240, 160);
  await page.waitForSelector("#inspector");
  assert.equal(await page.textContent("#tree-name"), "<i>birch");
  const near = await settledCut(visit);
  await page.evaluate(`location.hash = "${FAR}"`);
  const far = await settledCut(visit);
  await page.mouse.move(4, 160); // beside the chart
  // A notch at a time, as a hand would: a busy Chromium can lose one.
  for (let notch = 0; notch < 30 && (await fovDeg(page)) >= 10; notch++) {
    await page.mouse.wheel(0, -400);
    await advance(visit, 1);
  }
  await page.waitForURL(/fov=\d\b/);
  const zoomed = await settledCut(visit);
  assert.ok(near > far && zoomed > far, `cuts: ${near} near, ${far} far, ${zoomed} zoomed`);
}

async function checkControls(visit: Visit): Promise<void> {
  const { page, client } = visit;
  await page.click("summary");
  const fine = await settledCut(visit);
  await page.fill("#tolerance", "5");
  assert.ok((await settledCut(visit)) < fine);
  await page.selectOption("#cut", "2");
  await page.selectOption("#leaves", "articulated");
  await page.fill("#window", "9");
  await page.fill("#direction", "90");
  await page.fill("#speed", "9");
  assert.equal(await settledCut(visit), 2);
  await advance(visit, 300);
  const { lodWindowTicks, windSpeedMS, windDirectionDeg, leavesArticulated } = await client.stats();
  assert.deepEqual([lodWindowTicks, windSpeedMS, (windDirectionDeg + 360) % 360], [9, 9, 90]);
  assert.ok(leavesArticulated > 0);
  assert.match((await page.textContent("#speed-text")) ?? "", /Fresh breeze/);
}

test("the viewer", async (context) => {
  const browser = await launchChromium();
  context.after(() => browser.close());
  process.env.SOUGH_TOKENS = `admin ${TOKEN}`;
  let daemon = await startDaemon(SCENE, ["--clock", "step"]);
  context.after(() => daemon.stop());
  const page = await browser.newPage({ viewport: { width: 480, height: 320 } });
  const visit = { page, client: new Client(daemon.address, { token: TOKEN }) };
  context.after(() => visit.client.close());
  const complaints: string[] = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("console", (line) => complaints.push(line.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  await page.goto(`http://${daemon.address}/?quality=lowest&antialias=off${NEAR}&token=${TOKEN}`);
  assert.ok(!(await page.evaluate<string>("location.href")).includes(TOKEN));
  await advance(visit, 90);

  await context.test("pixels move in wind and stop in calm", async () => {
    await advance(visit, 30);
    assert.ok((await changedPixels(visit)) > 200);
    await visit.client.setWind({ speedMS: 0 });
    await advance(visit, 1800);
    assert.equal(await changedPixels(visit), 0);
    await visit.client.setWind({ speedMS: 6 });
    await advance(visit, 300);
  });
  await context.test("approaching and zooming raise a tree's cut", () => checkCuts(visit));
  await context.test("the controls reach the server", () => checkControls(visit));

  await context.test("it recovers from a restart", async () => {
    await daemon.stop();
    await page.getByText("Connection lost").waitFor();
    daemon = await startDaemon(SCENE, ["--clock", "step"], daemon.address);
    await page.getByText("to be stepped").waitFor();
    if (visit.client.status !== "connected") await visit.client.next("welcome");
    await page.evaluate(`location.hash = "${NEAR}"`); // out of the haze
    assert.equal(await settledCut(visit), 2);
    assert.ok((await changedPixels(visit)) > 200);
    assert.ok(await page.isHidden("#notice"));
  });

  await context.test("the console stays clean", () => {
    // Chromium itself logs each attempt made while the daemon was down.
    assert.deepEqual(
      complaints.filter((text) => !text.includes("ERR_CONNECTION_REFUSED")),
      [],
    );
  });

  await context.test("it says when there is no WebGL", async () => {
    await page.addInitScript("HTMLCanvasElement.prototype.getContext = () => null");
    await page.reload();
    await page.getByText("no WebGL 2").waitFor();
  });
});
