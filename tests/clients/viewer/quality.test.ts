import assert from "node:assert/strict";
import { test } from "node:test";

import { QualityGovernor, restsForLoading } from "../../../clients/viewer/src/quality.js";

function qualityAfter(intervalsS: number[]): string {
  const governor = new QualityGovernor("high");
  for (const intervalS of intervalsS) governor.notePicture(intervalS);
  return governor.quality.name;
}

const steady = (count: number, perS: number) => Array<number>(count).fill(1 / perS);

test("quality follows the frame rate", () => {
  assert.equal(qualityAfter(steady(200, 15)), "bare");
  assert.equal(qualityAfter(steady(600, 40)), "high");
  assert.equal(qualityAfter(steady(600, 60)), "ultra");
});

test("a hitch changes nothing", () => {
  assert.equal(qualityAfter([...steady(20, 40), 5, ...steady(20, 40)]), "high");
});

void test("only a slow page rests while it loads, and it then draws again", () => {
  assert.equal(restsForLoading(0.1, 0.1), false);
  assert.equal(restsForLoading(0.5, 0.5), true);
  assert.equal(restsForLoading(0.5, 0.75), false);
});
