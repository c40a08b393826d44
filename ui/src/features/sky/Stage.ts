import type { SchemaNode } from "../../generated/api";
import { type Chart, INSET, paintBackdrop, paintChart, type View } from "./chart";
import { add, type Camera, distance, type Point, project, type Size, within } from "./geometry";
import { Lens } from "./Lens";
import { prefersStillness, Tween } from "./motion";
import { type Activity, type Moment, paintOverlay } from "./overlay";
import { CanvasPainter, loadFonts, prepare } from "./paint/canvas";
import type { Painter } from "./paint/painter";
import { pick, type Target } from "./picking";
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
/** After a frame of a pulse, the page has this many times its cost for other work, such as showing the result. */
const PULSE_REST = 4;

/** Owns the canvas. It draws a frame when something has changed or is moving, and otherwise does nothing. */
export class Stage {
  readonly lens: Lens;
  readonly #backdrop = document.createElement("canvas");
  readonly #layer = document.createElement("canvas");
  readonly #resizes = new ResizeObserver(() => this.#resize());
  readonly #pulses = new Map<string, Tween>();
  #size: Size = { width: 0, height: 0 };
  #chart: Chart | undefined;
  #activity: Activity | undefined;
  #hovered: Target | undefined;
  #schema: SchemaNode[] | undefined;
  #unfolding: Unfolding | undefined;
  #opening = new Tween(1);
  /** How the layer was last painted; unset when it is out of date. */
  #painted: { camera: Camera; took: number } | undefined;
  #backdropKey = "";
  #frame = 0;
  #timer = 0;
  #animationTimer = 0;

  constructor(private readonly canvas: HTMLCanvasElement) {
    this.lens = new Lens(canvas, () => this.#request());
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
    if (chart.scene !== before?.scene && this.#size.width) this.lens.frame(chart.scene, this.#size);
    if (before && chart.selected && chart.selected.id !== before.selected?.id) this.lens.reveal(chart.selected);
    if (schema !== schemaBefore) this.#opening = new Tween(320);
    this.#refold();
  }

  /** Pulses each star whose calls have begun or ended since the last report. */
  setActivity(activity: Activity) {
    for (const [id, { calls, pending }] of this.#activity ? activity.traffic : []) {
      const before = this.#activity?.traffic.get(id) ?? { calls: 0, pending: 0 };
      if (calls > before.calls || (calls === before.calls && pending < before.pending))
        this.#pulses.set(id, new Tween(PULSE));
    }
    this.#activity = activity;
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
      this.#paintOverlay(painter, chart, { pulses: [], breath: 1, open: 1 });
    };
    return chart && { size: view.size, background: chart.palette.edge, paint };
  }

  get #view(): View {
    return { camera: this.lens.camera, size: this.#size, unfolding: this.#unfolding };
  }

  #resize() {
    this.#size = { width: this.canvas.clientWidth, height: this.canvas.clientHeight };
    if (this.#chart && this.#size.width) this.lens.frame(this.#chart.scene, this.#size);
    this.#refold();
  }

  #refold() {
    const selected = this.#chart?.selected;
    this.#unfolding = undefined;
    if (this.#chart && selected && this.#schema) {
      const camera = this.lens.destination;
      const star = project(camera, selected);
      const others = this.#chart.scene.bodies.filter((body) => body !== selected).map((body) => project(camera, body));
      const near = others.filter((other) => distance(other, star) < 220).slice(0, 80);
      this.#unfolding = unfold(this.#schema, (offset) => {
        const place = add(star, offset);
        const outside = within(place, this.#size, -INSET.top) ? 0 : 2;
        return near.reduce((sum, other) => sum + Math.exp(-((distance(other, place) / 22) ** 2)), outside);
      });
    }
    this.#repaint();
  }

  #repaint() {
    this.#painted = undefined;
    this.#request();
  }

  #request() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.#chart && this.#size.width && this.#size.height) this.#draw(this.#chart);
    });
  }

  #draw(chart: Chart) {
    const started = performance.now();
    this.lens.advance();
    const { width, height } = this.#size;
    const context = prepare(this.canvas, this.#size, devicePixelRatio);
    context.drawImage(this.#freshBackdrop(chart), 0, 0, width, height);
    this.#drawLayer(context, chart);

    for (const [id, pulse] of this.#pulses) if (pulse.elapsed === 1) this.#pulses.delete(id);
    const isStill = prefersStillness();
    const moment: Moment = {
      pulses: [...this.#pulses].map(([id, pulse]) => [id, isStill ? 0.15 : pulse.elapsed]),
      breath: isStill ? 1 : (1 + Math.sin(performance.now() / 260)) / 2,
      open: this.#opening.progress,
      hovered: this.#hovered,
    };
    this.#paintOverlay(new CanvasPainter(context), chart, moment);

    const isWaiting = [...(this.#activity?.traffic ?? [])].some(
      ([id, { pending }]) => pending && chart.scene.byId.has(id),
    );
    clearTimeout(this.#animationTimer);
    if (moment.open < 1) this.#request();
    else if (this.#pulses.size) this.#requestAfter(Math.min(BREATH_FRAME, (performance.now() - started) * PULSE_REST));
    else if (isWaiting && !isStill) this.#requestAfter(BREATH_FRAME);
  }

  #requestAfter(pause: number) {
    this.#animationTimer = window.setTimeout(() => this.#request(), pause);
  }

  #paintOverlay(painter: Painter, chart: Chart, moment: Moment) {
    paintOverlay(painter, chart, this.#view, this.#activity ?? { traffic: new Map(), trace: [] }, moment);
  }

  #freshBackdrop({ palette }: Chart) {
    const key = JSON.stringify([this.#size, palette.edge, devicePixelRatio]);
    if (key !== this.#backdropKey) {
      const context = prepare(this.#backdrop, this.#size, devicePixelRatio, palette.edge);
      paintBackdrop(new CanvasPainter(context), palette, this.#size);
      this.#backdropKey = key;
    }
    return this.#backdrop;
  }

  /** While the camera moves over a slow chart, the last painting is slid and scaled; it is redone at rest. */
  #drawLayer(context: CanvasRenderingContext2D, chart: Chart) {
    const { camera } = this.lens;
    const { width, height } = this.#size;
    const margin = chart.scene.bodies.length > CROWD ? MARGIN : 0;
    const placeOf = (then: Camera) => {
      const scale = camera.k / then.k;
      const [x, y] = [camera.x - (then.x + margin) * scale, camera.y - (then.y + margin) * scale].map(Math.round) as [
        number,
        number,
      ];
      return { x, y, width: (width + 2 * margin) * scale, height: (height + 2 * margin) * scale, scale };
    };
    let painted = this.#painted;
    if (painted && painted.camera !== camera) {
      const place = placeOf(painted.camera);
      const covers = Math.max(place.x, place.y, width - place.x - place.width, height - place.y - place.height) <= 0;
      if (painted.took < QUICK || !covers || place.scale > 2.5) painted = undefined;
      clearTimeout(this.#timer);
      this.#timer = window.setTimeout(() => this.#repaint(), REST);
    }
    if (!painted) {
      const started = performance.now();
      const layer = prepare(this.#layer, { width: width + 2 * margin, height: height + 2 * margin }, devicePixelRatio);
      layer.translate(margin, margin);
      paintChart(new CanvasPainter(layer), chart, this.#view, margin);
      painted = { camera, took: performance.now() - started };
      this.#painted = painted;
    }
    const place = placeOf(painted.camera);
    context.drawImage(this.#layer, place.x, place.y, place.width, place.height);
  }
}
