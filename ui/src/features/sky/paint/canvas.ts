import type { Point, Size } from "./geometry";
import {
  corners,
  FAMILIES,
  type Font,
  GLOW_STOPS,
  HALO,
  type Ink,
  type Painter,
  type Shape,
  type Stroke,
} from "./painter";

const cssFont = ({ family, size, weight = 400 }: Font) => `${weight} ${size}px ${FAMILIES[family]}`;

/** Sizes and clears a canvas, and returns a context that takes CSS pixels. */
export function prepare(
  canvas: HTMLCanvasElement,
  { width, height }: Size,
  density: number,
  background?: string,
): CanvasRenderingContext2D {
  const [across, down] = [Math.max(1, Math.round(width * density)), Math.max(1, Math.round(height * density))];
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  context.setTransform(density, 0, 0, density, 0, 0);
  context.globalAlpha = 1;
  if (background) context.fillStyle = background;
  context[background ? "fillRect" : "clearRect"](0, 0, width + 1, height + 1);
  return context;
}

const ruler = prepare(document.createElement("canvas"), { width: 1, height: 1 }, 1);
const widths = new Map<string, number>();

export function textWidth(text: string, font: Font): number {
  const key = `${cssFont(font)} ${text}`;
  let width = widths.get(key);
  if (width === undefined) {
    if (widths.size > 20_000) widths.clear();
    ruler.font = cssFont(font);
    width = ruler.measureText(text).width;
    widths.set(key, width);
  }
  return width + (font.tracking ?? 0) * (text.length - 1);
}

/** A canvas does not wait for a font, and text measured before it arrives has the wrong width. */
export async function loadFonts() {
  await Promise.all(Object.values(FAMILIES).map((family) => document.fonts.load(`12px ${family}`)));
  widths.clear();
}

const sprites = new Map<string, HTMLCanvasElement>();

// Copying a bitmap is far cheaper than shading a gradient for each star.
function glowSprite(color: string, radius: number): HTMLCanvasElement {
  const half = radius < 12 ? 12 : 64;
  let sprite = sprites.get(color + half);
  if (!sprite) {
    sprite = document.createElement("canvas");
    const context = prepare(sprite, { width: half * 2, height: half * 2 }, 1);
    const gradient = context.createRadialGradient(half, half, 0, half, half, half);
    for (const [at, alpha] of GLOW_STOPS)
      gradient.addColorStop(
        at,
        color +
          Math.round(alpha * 255)
            .toString(16)
            .padStart(2, "0"),
      );
    context.fillStyle = gradient;
    context.fillRect(0, 0, half * 2, half * 2);
    sprites.set(color + half, sprite);
  }
  return sprite;
}

export class CanvasPainter implements Painter {
  #fillColor = "";

  constructor(private readonly context: CanvasRenderingContext2D) {
    context.textBaseline = "middle";
    context.lineJoin = "round";
  }

  fill(shape: Shape, at: Point, radius: number, color: string, alpha = 1) {
    this.#ink(color, alpha);
    // At this size a square looks the same, and is several times quicker.
    if (radius < 1.3)
      return this.context.fillRect(at.x - radius * 0.9, at.y - radius * 0.9, radius * 1.8, radius * 1.8);
    this.#trace(shape, at, radius);
    this.context.fill();
  }

  outline(shape: Shape, at: Point, radius: number, stroke: Stroke) {
    this.#trace(shape, at, radius);
    this.#stroke(stroke);
  }

  path(points: readonly Point[], stroke: Stroke) {
    this.context.beginPath();
    for (const { x, y } of points) this.context.lineTo(x, y);
    this.#stroke(stroke);
  }

  area(corners: readonly Point[], color: string, alpha: number) {
    this.#ink(color, alpha);
    this.context.beginPath();
    for (const { x, y } of corners) this.context.lineTo(x, y);
    this.context.fill();
  }

  glow({ x, y }: Point, radius: number, color: string, alpha: number) {
    this.context.globalAlpha = alpha;
    this.context.drawImage(glowSprite(color, radius), x - radius, y - radius, radius * 2, radius * 2);
  }

  text(text: string, at: Point, font: Font, { color, alpha = 1, halo }: Ink) {
    this.context.font = cssFont(font);
    let x = Math.round(at.x);
    if (halo) {
      this.#pen({ color: halo, alpha: alpha * HALO.alpha, width: HALO.width });
      this.context.strokeText(text, x, Math.round(at.y));
    }
    this.#ink(color, alpha);
    for (const piece of font.tracking ? text : [text]) {
      this.context.fillText(piece, x, Math.round(at.y));
      x += font.tracking ? textWidth(piece, font) + font.tracking : 0;
    }
  }

  #ink(color: string, alpha: number) {
    // A canvas parses a colour each time that it is given one.
    if (color !== this.#fillColor) this.context.fillStyle = color;
    this.#fillColor = color;
    this.context.globalAlpha = alpha;
  }

  #trace(shape: Shape, at: Point, radius: number) {
    this.context.beginPath();
    if (shape === "circle") this.context.arc(at.x, at.y, radius, 0, Math.PI * 2);
    else for (const { x, y } of corners(shape, at, radius)) this.context.lineTo(x, y);
    this.context.closePath();
  }

  #stroke(stroke: Stroke) {
    this.#pen(stroke);
    this.context.stroke();
  }

  #pen({ color, alpha = 1, width = 1, dash = [] }: Stroke) {
    Object.assign(this.context, { strokeStyle: color, globalAlpha: alpha, lineWidth: width });
    this.context.setLineDash(dash);
  }
}
