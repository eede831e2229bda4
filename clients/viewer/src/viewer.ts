import { Client } from "sough";
import type { Welcome } from "sough";
import { Forest } from "sough/three";
import { NeutralToneMapping, PerspectiveCamera, Raycaster, Vector2, Vector3 } from "three";
import type { WebGLRenderer } from "three";

import { Input } from "./camera/input.js";
import { Pilot } from "./camera/pilot.js";
import { openingEyeM, readStandpoint, writeStandpoint } from "./camera/standpoint.js";
import { Landscape } from "./land/landscape.js";
import { QUALITIES, QualityGovernor, firstQuality, restsForLoading } from "./quality.js";
import { takeToken } from "./token.js";
import { Toolbar } from "./tools/toolbar.js";
import { element } from "./ui/dom.js";
import { Inspector } from "./ui/inspector.js";
import { Notice } from "./ui/notice.js";
import { Panel } from "./ui/panel.js";
import { Readout } from "./ui/readout.js";

const CHART_MS = 250;
const STATS_MS = 1000;
/** Each of these requests takes much of a client's rate. */
const VISIBILITY_MS = 500;
/** Browsers refuse more than a few changes of the URL in a second. */
const URL_MS = 400;
const LONGEST_STEP_S = 0.5;
const PIVOT_HEIGHT_M = 7;

/** The page: joins the daemon, the picture, the camera and the panel. */
export class Viewer {
  readonly #renderer: WebGLRenderer;
  readonly #client: Client;
  readonly #forest: Forest;
  readonly #governor: QualityGovernor;
  readonly #pilot: Pilot;
  readonly #input: Input;
  readonly #notice: Notice;
  readonly #panel: Panel;
  readonly #toolbar: Toolbar;
  readonly #inspector: Inspector;
  readonly #readout: Readout;
  readonly #landscape = new Landscape();
  readonly #camera = new PerspectiveCamera(60, 1, 0.2, 4000);
  #placed: boolean;
  #knownHash = location.hash;
  #loaded = false;
  #complete = false;
  /** How long the last picture took, without any rest after it. */
  #pictureS: number | undefined;
  #pictures = 0;
  #lastPictureMs: number | undefined;

  constructor(renderer: WebGLRenderer) {
    const query = new URLSearchParams(location.search);
    const canvas = renderer.domElement;
    const { at, placed } = readStandpoint(location.hash);
    const server = query.get("server") ?? new URL(".", location.href).href;
    this.#renderer = renderer;
    renderer.toneMapping = NeutralToneMapping;
    renderer.shadowMap.enabled = true;
    this.#client = new Client(server, {
      encoding: query.get("encoding") === "plain" ? "plain" : undefined,
      token: takeToken(server),
      softPlants: true,
    });
    const alphaToCoverage = renderer.getContext().getContextAttributes()?.antialias ?? false;
    this.#forest = new Forest(this.#client, { alphaToCoverage });
    this.#landscape.add(this.#forest);
    this.#governor = new QualityGovernor(firstQuality(renderer.getContext()));
    this.#governor.pinned = QUALITIES.find(({ name }) => name === query.get("quality"));
    this.#placed = placed;
    this.#pilot = new Pilot(at);
    this.#notice = new Notice(this.#client, canvas);
    this.#toolbar = new Toolbar(
      this.#client,
      this.#camera,
      (place) => this.#pick(place),
      this.#notice.report,
    );
    this.#landscape.add(this.#toolbar.props);
    this.#input = new Input(this.#pilot, canvas, element("stick", HTMLElement), this.#toolbar);
    this.#panel = new Panel(this.#forest, this.#pilot, this.#governor, this.#notice.report);
    this.#inspector = new Inspector(this.#forest);
    this.#readout = new Readout(this.#client);
  }

  start(): void {
    this.#client.on("welcome", (welcome) => this.#enter(welcome));
    addEventListener("hashchange", () => {
      this.#knownHash = location.hash;
      this.#pilot.at = readStandpoint(location.hash).at;
    });
    this.#poll(STATS_MS, () => this.#showStats());
    this.#poll(CHART_MS, () => this.#inspector.refresh());
    this.#poll(VISIBILITY_MS, () => this.#showVisibility());
    setInterval(() => this.#showView(), URL_MS);
    this.#renderer.setAnimationLoop((nowMs) => this.#paint(nowMs));
  }

  /** Repeats a request, one at a time, while there is a connection and someone to see the answer. */
  #poll(periodMs: number, request: () => Promise<void>): void {
    const again = () => setTimeout(() => this.#poll(periodMs, request), periodMs);
    if (this.#client.status !== "connected" || document.hidden) again();
    else void request().catch(this.#notice.report).finally(again);
  }

  #enter(welcome: Welcome): void {
    if (!this.#placed) this.#pilot.at.eyeM.copy(openingEyeM(welcome));
    this.#placed = true;
    this.#loaded = false;
    this.#showStats().catch(this.#notice.report);
  }

  async #showStats(): Promise<void> {
    const stats = await this.#client.stats();
    this.#panel.showDaemon(stats);
    this.#readout.show(stats, this.#forest.drawn.trees, this.#pictures);
  }

  async #showVisibility(): Promise<void> {
    const { settings } = this.#forest;
    if (settings.colouring === "visibility") settings.visibility = await this.#client.visibility();
  }

  #showView(): void {
    this.#panel.showView();
    const hash = writeStandpoint(this.#pilot.at);
    // A hash that someone has just set must not be overwritten before its event arrives.
    if (!this.#placed || hash === location.hash || location.hash !== this.#knownHash) return;
    history.replaceState(null, "", hash);
    this.#knownHash = location.hash;
  }

  #pick(place: Vector2): void {
    const caster = new Raycaster();
    caster.setFromCamera(place, this.#camera);
    const tree = this.#forest.pick(caster.ray);
    this.#inspector.choose(tree?.id);
    if (tree && this.#pilot.at.mode === "orbit")
      this.#pilot.face(new Vector3(0, PIVOT_HEIGHT_M * tree.scale, 0).add(new Vector3(...tree.positionM)));
  }

  #paint(nowMs: number): void {
    const elapsedS = (nowMs - (this.#lastPictureMs ?? nowMs)) / 1000;
    this.#pictureS ??= elapsedS;
    if (!this.#complete && restsForLoading(this.#pictureS, elapsedS)) return;
    const pictureS = this.#pictureS;
    this.#pictureS = undefined;
    this.#lastPictureMs = nowMs;
    this.#notice.show(this.#loaded);
    if (!this.#placed) return;
    if (this.#forest.drawn.trees > 0) this.#governor.notePicture(pictureS);
    this.#applyQuality();
    this.#steer(Math.min(elapsedS, LONGEST_STEP_S));
    this.#forest.update(this.#camera, this.#renderer);
    this.#toolbar.show();
    this.#landscape.follow(this.#client, this.#camera, this.#governor.quality, elapsedS);
    this.#renderer.render(this.#landscape, this.#camera);
    this.#notePicture();
  }

  #steer(elapsedS: number): void {
    const { replica } = this.#client;
    this.#pilot.travel(this.#input.poll(elapsedS), elapsedS, (xM, zM) => replica.groundM(xM, zM));
    this.#pilot.aim(this.#camera);
  }

  #applyQuality(): void {
    const { pixels, viewDistanceM, shadowDistanceM, meshQuality } = this.#governor.quality;
    Object.assign(this.#forest.settings, { viewDistanceM, shadowDistanceM, meshQuality });
    const { clientWidth, clientHeight } = this.#renderer.domElement;
    const pagePx = new Vector2(Math.max(clientWidth, 1), Math.max(clientHeight, 1));
    const scale = Math.min(devicePixelRatio, Math.sqrt(pixels / (pagePx.x * pagePx.y)));
    const sizePx = pagePx.clone().multiplyScalar(scale).ceil();
    if (!sizePx.equals(this.#renderer.getSize(new Vector2())))
      this.#renderer.setSize(sizePx.x, sizePx.y, false);
    this.#camera.aspect = pagePx.x / pagePx.y;
  }

  /** The canvas says what it shows, for scripts that take pictures. */
  #notePicture(): void {
    const { drawn, client } = this.#forest;
    const arrived = client.replica.latestFrame !== undefined && client.replica.trees.size > 0;
    const complete = arrived && drawn.loading === 0 && !this.#landscape.terrain.stale;
    this.#complete = complete;
    this.#loaded ||= complete || drawn.trees > 0;
    Object.assign(this.#renderer.domElement.dataset, {
      pictures: ++this.#pictures,
      tick: client.tick.toFixed(2),
      trees: drawn.trees,
      triangles: drawn.triangles,
      complete,
    });
  }
}
