import { select } from "d3-selection";
import { zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import type { ServerId } from "../../generated/api";
import { clamp } from "../../lib/lists";
import { FEW_STARS, INSET } from "./chart";
import { Tween } from "./motion";
import { type Camera, easeOut, mix, type Point, project, type Size, within } from "./paint/geometry";
import type { Body, Scene } from "./scene";

/** Pixels between neighbours at which a star can be read, and at the closest zoom. */
const LEGIBLE = 44;
const CLOSEST = 420;
const HELD = 110;

/** The camera: drag, wheel and pinch, and flights to a place. It keeps the whole sky in view until it is moved. */
export class Telescope {
  readonly #zoom = zoom<HTMLCanvasElement, unknown>().clickDistance(4);
  #size: Size = { width: 1, height: 1 };
  #whole: Camera = { x: 0, y: 0, k: 1 };
  #flight: { from: Camera; to: Camera; tween: Tween } | undefined;
  #fitted = true;
  /** The server that fills the view in place of the whole sky. */
  #held: ServerId | undefined;
  #skyWidth = 1;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly onMove: () => void,
  ) {
    this.#zoom.on("zoom", ({ sourceEvent }) => {
      if (sourceEvent) [this.#fitted, this.#flight] = [false, undefined];
      onMove();
    });
    select(canvas).call(this.#zoom).on("dblclick.zoom", null);
  }

  get camera(): Camera {
    return zoomTransform(this.canvas);
  }

  /** Where the camera will be once its flight is over. */
  get destination(): Camera {
    return this.#flight?.to ?? this.camera;
  }

  frame(scene: Scene, size: Size) {
    // When a server comes or goes, or the arrangement changes, the place that was in view is no longer there.
    if (Math.abs(scene.width / this.#skyWidth - 1) > 0.1) [this.#fitted, this.#flight] = [true, undefined];
    this.#skyWidth = scene.width;
    const height = size.height - INSET.top - INSET.bottom;
    const k = Math.max(1e-3, Math.min(size.width / scene.width, (height + 12) / scene.height));
    const tightest = scene.bodies.reduce((least, { spacing }) => Math.min(least, spacing), Infinity);
    const shift = { x: (size.width - this.#size.width) / 2, y: (size.height - this.#size.height) / 2 };
    this.#size = size;
    this.#whole = { x: size.width / 2, y: INSET.top + height / 2 + 6, k };
    this.#zoom.scaleExtent([k / 2, Math.max(k * 2, CLOSEST / tightest)]);
    const { x, y, k: current } = this.camera;
    if (this.#fitted && this.#flight) this.#flight.to = this.#home(scene);
    else this.#jump(this.#fitted ? this.#home(scene) : { x: x + shift.x, y: y + shift.y, k: current });
  }

  /** Fills the view with one server's constellation, or with none, goes back to the whole sky if it has not been moved. */
  hold(server: ServerId | undefined, scene: Scene) {
    const wasHeld = this.#held;
    this.#held = server;
    if (!server && !(wasHeld && this.#fitted)) return;
    this.#fly(this.#home(scene));
    this.#fitted = true;
  }

  #home(scene: Scene): Camera {
    const held = scene.constellations.find(({ server }) => server === this.#held);
    return held ? this.#around(held.outline, HELD / held.spacing) : this.#whole;
  }

  /** The closest view of some points, with room for their names, and no closer than `closest`. */
  #around(points: Point[], closest: number): Camera {
    const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
    const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
    const [width, height] = [this.#size.width - 220, this.#size.height - INSET.top - INSET.bottom - 80];
    const k = Math.max(this.#whole.k, Math.min(closest, width / (right - left), height / (bottom - top)));
    return { x: this.#whole.x - ((left + right) / 2) * k, y: this.#whole.y + 12 - ((top + bottom) / 2) * k, k };
  }

  fit() {
    this.#held = undefined;
    this.#fly(this.#whole);
    this.#fitted = true;
  }

  zoomBy(factor: number, about: Point = this.#middle) {
    const { x, y, k } = this.destination;
    const ratio = clamp(k * factor, ...this.#zoom.scaleExtent()) / k;
    this.#fly({ ...mix(about, { x, y }, ratio), k: k * ratio });
  }

  panBy({ x, y }: Point) {
    const from = this.destination;
    this.#fly({ x: from.x + x, y: from.y + y, k: from.k });
  }

  /** Brings a star into view, close enough to read, unless it is so already. */
  reveal(body: Body, scene: Scene) {
    const camera = this.destination;
    const isLegible = scene.bodies.length <= FEW_STARS || body.spacing * camera.k >= LEGIBLE / 2;
    if (isLegible && within(project(camera, body), this.#size, -INSET.top)) return;
    const k = isLegible ? camera.k : (LEGIBLE * 1.6) / body.spacing;
    this.#fly({ x: this.#middle.x - body.x * k, y: this.#middle.y - body.y * k, k });
  }

  /** Brings some stars into view together, unless they are so already. */
  revealAll(bodies: Body[]) {
    if (bodies.every((body) => within(project(this.destination, body), this.#size, -20))) return;
    this.#fly(this.#around(bodies, this.destination.k));
  }

  /** Moves a flight on by one frame. */
  advance() {
    if (!this.#flight) return;
    const { from, to, tween } = this.#flight;
    const share = easeOut(tween.progress);
    if (share === 1) this.#flight = undefined;
    this.#jump({ ...mix(from, to, share), k: from.k + (to.k - from.k) * share });
  }

  get #middle(): Point {
    return { x: this.#size.width / 2, y: this.#size.height / 2 };
  }

  #fly(to: Camera) {
    this.#fitted = false;
    this.#flight = { from: this.camera, to, tween: new Tween(380) };
    this.onMove();
  }

  #jump({ x, y, k }: Camera) {
    select(this.canvas).call(this.#zoom.transform, zoomIdentity.translate(x, y).scale(k));
  }
}
