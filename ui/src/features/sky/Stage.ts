import type { SchemaNode } from "../../generated/api";
import { clamp } from "../../lib/lists";
import { type Chart, INSET, starRadius, type View } from "./chart";
import { paintBackdrop } from "./ground";
import { prefersStillness, Tween } from "./motion";
import { animatedReach, type Moment, paintOverlay, type Traffic } from "./overlay";
import { CanvasPainter, loadFonts, prepare } from "./paint/canvas";
import { add, around, type Box, type Camera, distance, type Point, project, type Size, within } from "./paint/geometry";
import type { Painter } from "./paint/painter";
import { pick, type Target } from "./picking";
import type { Body } from "./scene";
import { paintChart } from "./stars";
import { Telescope } from "./Telescope";
import { type Unfolding, unfold } from "./unfolding";

/** A crowded chart is painted this far past each edge, so that a pan can slide it instead of painting it again. */
const MARGIN = 220;
const CROWD = 30;
/** A chart that paints within this many milliseconds is simply painted for each frame. */
const QUICK = 6;
const REST = 140;
const PULSE = 1400;
/** A glow swells so slowly that few frames will do, and a call in flight may need the processor. */
const BREATH_FRAME = 80;
/** Between two frames of a pulse, the page has time for other work, such as showing the result. */
const PULSE_FRAME = 25;

type Painting = { camera: Camera; margin: number; took: number };

const ranking = (chart: Chart | undefined) => chart?.answer?.tools.map(({ body }) => body.id).join();

/** Owns the canvas. It draws a frame when something has changed or is moving, and otherwise does nothing. */
export class Stage {
  readonly telescope: Telescope;
  readonly #layer = document.createElement("canvas");
  readonly #patch = document.createElement("canvas");
  readonly #resizes = new ResizeObserver(() => this.#resize());
  readonly #pulses = new Map<string, Tween>();
  #size: Size = { width: 0, height: 0 };
  #chart: Chart | undefined;
  #traffic: Traffic | undefined;
  #hovered: Target | undefined;
  #schema: SchemaNode[] | undefined;
  #unfolding: Unfolding | undefined;
  #opening = new Tween(1);
  #lighting = new Tween(1);
  #covered: Box[] = [];
  /** How the layer was last painted; unset when it is out of date. */
  #painted: Painting | undefined;
  #lastCamera: Camera | undefined;
  #frame = 0;
  #changedStars: Body[] | undefined;
  #timer = 0;
  #animationTimer = 0;

  constructor(private readonly canvas: HTMLCanvasElement) {
    this.telescope = new Telescope(canvas, () => this.#request());
    this.#size = { width: canvas.clientWidth, height: canvas.clientHeight };
    this.#resizes.observe(canvas);
    void loadFonts().then(() => this.#refold());
  }

  dispose() {
    this.#resizes.disconnect();
    this.#chart = undefined;
    clearTimeout(this.#timer);
    clearTimeout(this.#animationTimer);
  }

  setChart(chart: Chart, schema: SchemaNode[] | undefined) {
    const [before, schemaBefore] = [this.#chart, this.#schema];
    [this.#chart, this.#schema] = [chart, schema];
    if (chart.scene !== before?.scene && this.#size.width) this.telescope.frame(chart.scene, this.#size);
    this.#follow(chart, before);
    if (ranking(chart) !== ranking(before)) this.#lighting = new Tween(120 * (chart.answer?.tools.length ?? 0) + 1);
    if (schema !== schemaBefore) this.#opening = new Tween(320);
    this.#refold();
  }

  /** Turns the telescope to what has just come into question. */
  #follow(chart: Chart, before: Chart | undefined) {
    const { scene, selected, forward, answer, mode } = chart;
    const constellation = scene.constellations.find(({ server }) => server === forward);
    if (forward !== before?.forward || mode !== before?.mode) {
      this.telescope.hold(mode === "meaning" ? undefined : constellation?.server, scene);
    }
    if (before && selected && selected.id !== before.selected?.id) this.telescope.reveal(selected, scene);
    else if (answer && ranking(chart) !== ranking(before))
      this.telescope.revealAll(answer.tools.map(({ body }) => body));
  }

  /** Pulses each star whose calls have ended since the last report. */
  setTraffic(traffic: Traffic) {
    for (const [id, { calls, pending }] of this.#traffic ? traffic : []) {
      const before = this.#traffic?.get(id) ?? { calls: 0, pending: 0 };
      if (calls - pending > before.calls - before.pending) this.#pulses.set(id, new Tween(PULSE));
    }
    this.#traffic = traffic;
    this.#request();
  }

  /** Marks what lies under the pointer, and returns it. */
  hover(pointer: Point | undefined): Target | undefined {
    const target = pointer && this.#chart && pick(this.#chart, this.#view, pointer);
    if (target || this.#hovered) this.#request();
    this.#hovered = target;
    return target;
  }

  /** The picture as it stands, for painting somewhere else. */
  still(): { size: Size; background: string; paint: (painter: Painter) => void } | undefined {
    const [chart, view] = [this.#chart, this.#view];
    const paint = (painter: Painter) => {
      if (!chart) return;
      paintBackdrop(painter, chart.palette, view.size);
      paintChart(painter, chart, view);
      this.#paintOverlay(painter, chart, { pulses: [], breath: 1, open: 1, lit: 1 });
    };
    return chart && { size: view.size, background: chart.palette.edge, paint };
  }

  get #view(): View {
    return { camera: this.telescope.camera, size: this.#size, unfolding: this.#unfolding, covered: this.#covered };
  }

  #resize() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (width === this.#size.width && height === this.#size.height) return;
    this.#size = { width, height };
    if (this.#chart && this.#size.width) this.telescope.frame(this.#chart.scene, this.#size);
    this.#refold();
  }

  #refold() {
    const selected = this.#chart?.selected;
    const origin = this.canvas.getBoundingClientRect();
    this.#covered = [...(this.canvas.parentElement?.querySelectorAll("[data-covers]") ?? [])].map((element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return { x: x - origin.x, y: y - origin.y, width, height };
    });
    this.#unfolding = undefined;
    if (this.#chart && selected && this.#schema?.some(({ parent }) => parent !== null)) {
      const camera = this.telescope.destination;
      const star = project(camera, selected);
      const others = this.#chart.scene.bodies.filter((body) => body !== selected).map((body) => project(camera, body));
      const near = others.filter((other) => distance(other, star) < 220).slice(0, 80);
      const crowding = (offset: Point) => {
        const place = add(star, offset);
        const outside = within(place, this.#size, -INSET.top) ? 0 : 2;
        return near.reduce((sum, other) => sum + Math.exp(-((distance(other, place) / 22) ** 2)), outside);
      };
      const covered = this.#covered.map((box) => ({ ...box, x: box.x - star.x, y: box.y - star.y }));
      this.#unfolding = unfold(this.#schema, crowding, covered);
    }
    this.#repaint();
  }

  #repaint() {
    this.#painted = undefined;
    this.#request();
  }

  /** With `onlyAround`, nothing has changed but the glow or the pulse of those stars. */
  #request(onlyAround?: Body[]) {
    this.#changedStars = this.#frame && !this.#changedStars ? undefined : onlyAround;
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.#chart && this.#size.width && this.#size.height) this.#draw(this.#chart);
    });
  }

  #draw(chart: Chart) {
    this.telescope.advance();
    // Without a GPU, putting the whole canvas on the screen costs far more than drawing it, and WebKit ignores a clip.
    const patch = this.#changedStars && this.#surroundings(this.#changedStars);
    const context = prepare(patch ? this.#patch : this.canvas, patch ?? this.#size, devicePixelRatio);
    if (patch) context.translate(-patch.x, -patch.y);
    this.#drawLayer(context, chart);

    for (const [id, pulse] of this.#pulses) if (pulse.elapsed === 1) this.#pulses.delete(id);
    const isStill = prefersStillness();
    const moment: Moment = {
      pulses: [...this.#pulses].map(([id, pulse]) => [id, isStill ? 0.15 : pulse.elapsed]),
      breath: isStill ? 1 : (1 + Math.sin(performance.now() / 260)) / 2,
      open: this.#opening.progress,
      lit: this.#lighting.progress,
      hovered: this.#hovered,
    };
    this.#paintOverlay(new CanvasPainter(context), chart, moment);
    if (patch) this.#show(patch);

    const waiting = [...(this.#traffic ?? [])].flatMap(
      ([id, { pending }]) => (pending && chart.scene.byId.get(id)) || [],
    );
    const pulsing = [...this.#pulses.keys()].flatMap((id) => chart.scene.byId.get(id) ?? []);
    clearTimeout(this.#animationTimer);
    if (moment.open < 1 || moment.lit < 1) this.#request();
    else if (pulsing.length) this.#requestAfter(PULSE_FRAME, [...pulsing, ...waiting]);
    else if (waiting.length && !isStill) this.#requestAfter(BREATH_FRAME, waiting);
  }

  #requestAfter(pause: number, onlyAround: Body[]) {
    this.#animationTimer = window.setTimeout(() => this.#request(onlyAround), pause);
  }

  /** Its edges lie between the canvas's own pixels, so that they leave no seam. */
  #surroundings(stars: Body[]): Box {
    const { camera } = this.telescope;
    const boxes = stars.map((star) => around(project(camera, star), animatedReach(starRadius(star, camera))));
    const edge = (place: number, most: number) =>
      Math.round(clamp(place, 0, most) * devicePixelRatio) / devicePixelRatio;
    const x = edge(Math.min(...boxes.map((box) => box.x)), this.#size.width);
    const y = edge(Math.min(...boxes.map((box) => box.y)), this.#size.height);
    const right = edge(Math.max(...boxes.map((box) => box.x + box.width)), this.#size.width);
    const bottom = edge(Math.max(...boxes.map((box) => box.y + box.height)), this.#size.height);
    return { x, y, width: right - x, height: bottom - y };
  }

  #show({ x, y, width, height }: Box) {
    const context = this.canvas.getContext("2d") as CanvasRenderingContext2D;
    context.globalAlpha = 1;
    context.clearRect(x, y, width, height);
    context.drawImage(this.#patch, x, y, width, height);
  }

  #paintOverlay(painter: Painter, chart: Chart, moment: Moment) {
    paintOverlay(painter, chart, this.#view, this.#traffic ?? new Map(), moment);
  }

  /** While the camera moves over a slow chart, the last painting is slid and scaled; it is redone at rest. */
  #drawLayer(context: CanvasRenderingContext2D, chart: Chart) {
    const { camera } = this.telescope;
    const { width, height } = this.#size;
    const placeOf = ({ camera: then, margin }: Painting) => {
      const scale = camera.k / then.k;
      const [x, y] = [camera.x - (then.x + margin) * scale, camera.y - (then.y + margin) * scale].map(Math.round) as [
        number,
        number,
      ];
      return { x, y, width: (width + 2 * margin) * scale, height: (height + 2 * margin) * scale, scale };
    };
    let painted = this.#painted;
    if (painted && painted.camera !== camera) {
      const place = placeOf(painted);
      const covers = Math.max(place.x, place.y, width - place.x - place.width, height - place.y - place.height) <= 0;
      if (painted.took < QUICK || !covers || place.scale > 2.5) painted = undefined;
      // A glow draws frames too, and must not put the sharp picture off for as long as its call lasts.
      if (camera !== this.#lastCamera) {
        clearTimeout(this.#timer);
        this.#timer = window.setTimeout(() => this.#repaint(), REST);
      }
    }
    this.#lastCamera = camera;
    if (!painted) {
      const started = performance.now();
      // The margin more than doubles the work, so it waits until the camera moves.
      const isMoving = this.#painted !== undefined;
      const margin = isMoving && chart.scene.bodies.length > CROWD ? MARGIN : 0;
      const layer = prepare(this.#layer, { width: width + 2 * margin, height: height + 2 * margin }, devicePixelRatio);
      layer.translate(margin, margin);
      paintChart(new CanvasPainter(layer), chart, this.#view, margin);
      painted = { camera, margin, took: performance.now() - started };
      this.#painted = painted;
    }
    const place = placeOf(painted);
    context.drawImage(this.#layer, place.x, place.y, place.width, place.height);
  }
}
