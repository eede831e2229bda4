import type { Inspection } from "sough";
import { LEVEL_COLOURS } from "sough/three";

import { lengthText } from "./words.js";

export const CHART_SAMPLES = 80;
export const THRESHOLD_COLOUR = "#ffffff";

const AXIS_PX = 42;
const MARGIN_PX = 7;
const LEAST_M = 1e-4;

/** The powers of ten that hold every value. */
function decades(history: readonly Inspection[]): [low: number, high: number] {
  const valuesM = history.flatMap(({ levelRmsM, thresholdM }) => [...levelRmsM, thresholdM]);
  const powers = valuesM
    .filter((value) => value > 0 && value < 1e3)
    .map((value) => Math.log10(Math.max(value, LEAST_M)));
  return [Math.floor(Math.min(...powers, -2)), Math.ceil(Math.max(...powers, -1))];
}

/** Each level's RMS over time, and the threshold, on a logarithmic scale. The newest is on the right. */
export function drawChart(canvas: HTMLCanvasElement, history: readonly Inspection[]): void {
  const { clientWidth: widthPx, clientHeight: heightPx } = canvas;
  canvas.width = widthPx * devicePixelRatio;
  canvas.height = heightPx * devicePixelRatio;
  const pen = canvas.getContext("2d");
  if (!pen) return;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const [low, high] = decades(history);
  const yPx = (valueM: number) => {
    const power = Math.min(Math.max(Math.log10(valueM), low), high);
    return MARGIN_PX + ((heightPx - 2 * MARGIN_PX) * (high - power)) / (high - low);
  };
  const trace = (colour: string, valueM: (sample: Inspection) => number) => {
    pen.strokeStyle = colour;
    pen.beginPath();
    history.forEach((sample, i) => {
      const age = history.length - 1 - i;
      pen.lineTo(widthPx - ((widthPx - AXIS_PX) * age) / (CHART_SAMPLES - 1), yPx(valueM(sample)));
    });
    pen.stroke();
  };

  Object.assign(pen, { font: "10px system-ui, sans-serif", textAlign: "right", textBaseline: "middle" });
  for (let power = low; power <= high; power++) {
    pen.fillStyle = "#ffffff24";
    pen.fillRect(AXIS_PX, Math.round(yPx(10 ** power)), widthPx, 1);
    pen.fillStyle = "#b3bdad";
    pen.fillText(lengthText(10 ** power), AXIS_PX - 5, yPx(10 ** power));
  }
  Object.assign(pen, { lineWidth: 1.75, lineJoin: "round" });
  history.at(-1)?.levelRmsM.forEach((_, level) => {
    trace(LEVEL_COLOURS[level], ({ levelRmsM }) => levelRmsM.at(level) ?? 0);
  });
  pen.setLineDash([4, 3]);
  trace(THRESHOLD_COLOUR, ({ thresholdM }) => thresholdM);
}
