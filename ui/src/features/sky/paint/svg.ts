import type { Point, Size } from "./geometry";
import {
  FAMILIES,
  type Font,
  GLOW_STOPS,
  HALO,
  type Ink,
  type Painter,
  type Shape,
  type Stroke,
  svgPath,
  svgShape,
} from "./painter";

type Attributes = Record<string, string | number | undefined>;

function element(name: string, attributes: Attributes, parent?: Element): Element {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== undefined) node.setAttribute(key, String(typeof value === "number" ? +value.toFixed(2) : value));
  }
  parent?.append(node);
  return node;
}

/** Builds a document, never markup, so whatever a server calls its tools stays text. */
export class SvgPainter implements Painter {
  readonly #root: Element;
  readonly #gradients = new Set<string>();

  constructor({ width, height }: Size, background: string) {
    this.#root = element("svg", { width, height, viewBox: `0 0 ${width} ${height}` });
    element("rect", { width, height, fill: background }, this.#root);
  }

  fill(shape: Shape, at: Point, radius: number, color: string, alpha?: number) {
    element("path", { d: svgShape(shape, at, radius), fill: color, opacity: alpha }, this.#root);
  }

  outline(shape: Shape, at: Point, radius: number, stroke: Stroke) {
    this.#stroke(svgShape(shape, at, radius), stroke);
  }

  path(points: readonly Point[], stroke: Stroke) {
    this.#stroke(svgPath(points), stroke);
  }

  area(corners: readonly Point[], color: string, alpha: number) {
    element("path", { d: `${svgPath(corners)}Z`, fill: color, opacity: alpha }, this.#root);
  }

  glow({ x, y }: Point, radius: number, color: string, alpha: number) {
    const id = `glow-${color.slice(1)}`;
    if (!this.#gradients.has(id)) {
      this.#gradients.add(id);
      const gradient = element("radialGradient", { id }, this.#root);
      for (const [offset, opacity] of GLOW_STOPS) {
        element("stop", { offset, "stop-color": color, "stop-opacity": opacity }, gradient);
      }
    }
    element("circle", { cx: x, cy: y, r: radius, fill: `url(#${id})`, opacity: alpha }, this.#root);
  }

  text(text: string, { x, y }: Point, font: Font, { color, alpha, halo }: Ink) {
    const style = {
      "font-family": FAMILIES[font.family],
      "font-size": font.size,
      "font-weight": font.weight,
      "letter-spacing": font.tracking,
      ...(halo && {
        stroke: halo,
        "stroke-width": HALO.width,
        "stroke-opacity": HALO.alpha,
        "stroke-linejoin": "round",
        "paint-order": "stroke",
      }),
    };
    const place = { x, y: y + font.size * 0.35 };
    element("text", { ...place, ...style, fill: color, opacity: alpha }, this.#root).textContent = text;
  }

  toString() {
    return new XMLSerializer().serializeToString(this.#root);
  }

  #stroke(d: string, { color, alpha, width, dash }: Stroke) {
    const line = { stroke: color, "stroke-width": width, "stroke-dasharray": dash?.join(" ") };
    element("path", { d, fill: "none", ...line, opacity: alpha }, this.#root);
  }
}
