import { type Point, step } from "./geometry";

export type Shape = "circle" | "diamond" | "square" | "triangle" | "sparkle";
export type Stroke = { color: string; alpha?: number; width?: number; dash?: number[] };
/** `halo` is a colour laid around the letters, for text over a busy ground. */
export type Ink = { color: string; alpha?: number; halo?: string | undefined };
export type Font = { family: "sans" | "mono"; size: number; weight?: number; tracking?: number };

/** What the sky is drawn with. The screen and a PNG use a canvas; an SVG gets the same calls. Colours are `#rrggbb`. */
export interface Painter {
  fill(shape: Shape, at: Point, radius: number, color: string, alpha?: number): void;
  outline(shape: Shape, at: Point, radius: number, stroke: Stroke): void;
  path(points: readonly Point[], stroke: Stroke): void;
  area(corners: readonly Point[], color: string, alpha: number): void;
  glow(at: Point, radius: number, color: string, alpha: number): void;
  /** `at` is the left end of the text, halfway up. */
  text(text: string, at: Point, font: Font, ink: Ink): void;
}

/** A glow's opacity from its centre outwards. */
export const GLOW_STOPS = [
  [0, 1],
  [0.18, 0.66],
  [0.4, 0.27],
  [0.7, 0.06],
  [1, 0],
] as const;

export const HALO = { width: 5, alpha: 0.8 };

export const FAMILIES = { sans: "Inter, system-ui, sans-serif", mono: "'JetBrains Mono', ui-monospace, monospace" };

// How far each corner reaches, so that all shapes look as heavy as a circle, and where the first one points.
const POLYGONS = {
  diamond: { reach: [1.35, 1.35, 1.35, 1.35], turn: 0 },
  square: { reach: [1.25, 1.25, 1.25, 1.25], turn: Math.PI / 4 },
  triangle: { reach: [1.45, 1.45, 1.45], turn: -Math.PI / 2 },
  sparkle: { reach: [1.9, 0.65, 1.9, 0.65, 1.9, 0.65, 1.9, 0.65], turn: 0 },
};

export function corners(shape: Exclude<Shape, "circle">, at: Point, radius: number): Point[] {
  const { reach, turn } = POLYGONS[shape];
  return reach.map((length, corner) => step(at, turn + (corner * 2 * Math.PI) / reach.length, length * radius));
}

export const svgPath = (points: readonly Point[]) =>
  `M${points.map(({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;

export function svgShape(shape: Shape, at: Point, radius: number): string {
  if (shape !== "circle") return `${svgPath(corners(shape, at, radius))}Z`;
  const r = Number(radius.toFixed(1));
  return `${svgPath([step(at, 0, r)])}a${r} ${r} 0 1 0 ${-2 * r} 0a${r} ${r} 0 1 0 ${2 * r} 0Z`;
}
