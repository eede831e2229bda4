import { WebGLRenderer } from "three";

import { element } from "./ui/dom.js";
import { Viewer } from "./viewer.js";

const canvas = element("view", HTMLCanvasElement);
// Three's own context has an alpha channel, through which the page would show at the edges of leaves.
const context = canvas.getContext("webgl2", {
  alpha: false,
  antialias: new URLSearchParams(location.search).get("antialias") !== "off",
  powerPreference: "high-performance",
});

if (context) {
  new Viewer(new WebGLRenderer({ canvas, context })).start();
} else {
  element("notice", HTMLElement).textContent =
    "This browser has no WebGL 2, which the viewer needs. Turn on hardware acceleration, or try another browser.";
}
