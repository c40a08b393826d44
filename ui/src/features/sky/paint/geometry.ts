import { clamp } from "../../../lib/lists";

export type Point = { x: number; y: number };
export type Size = { width: number; height: number };
export type Box = Point & Size;
export type Segment = readonly [Point, Point];
/** Takes the sky's units to pixels: times `k`, plus `x` and `y`. */
export type Camera = Point & { k: number };

export const project = (camera: Camera, { x, y }: Point): Point => ({
  x: x * camera.k + camera.x,
  y: y * camera.k + camera.y,
});

export const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);

export const heading = (from: Point, to: Point) => Math.atan2(to.y - from.y, to.x - from.x);

export const add = (a: Point, b: Point): Point => ({ x: a.x + b.x, y: a.y + b.y });

export const mix = (a: Point, b: Point, share: number): Point => ({
  x: a.x + (b.x - a.x) * share,
  y: a.y + (b.y - a.y) * share,
});

export const step = (from: Point, angle: number, length: number): Point => ({
  x: from.x + Math.cos(angle) * length,
  y: from.y + Math.sin(angle) * length,
});

export const around = ({ x, y }: Point, radius: number): Box => ({
  x: x - radius,
  y: y - radius,
  width: radius * 2,
  height: radius * 2,
});

export const within = ({ x, y }: Point, { width, height }: Size, margin = 0) =>
  x >= -margin && y >= -margin && x <= width + margin && y <= height + margin;

export const nearestInBox = (point: Point, { x, y, width, height }: Box): Point => ({
  x: clamp(point.x, x, x + width),
  y: clamp(point.y, y, y + height),
});

export const distanceToBox = (point: Point, box: Box) => distance(point, nearestInBox(point, box));

export const segments = (line: readonly Point[]) => line.slice(1).map((to, at): Segment => [line[at] as Point, to]);

export const distanceToLine = (point: Point, line: readonly Point[]) =>
  Math.min(...segments(line).map((segment) => distanceToSegment(point, segment)));

/** The corners of the smallest convex shape around some points. */
export function hull(points: Point[]): Point[] {
  const turnsLeft = (a: Point, b: Point, c: Point) => (b.x - a.x) * (c.y - a.y) > (b.y - a.y) * (c.x - a.x);
  const half = (sorted: Point[]) => {
    const corners: Point[] = [];
    for (const point of sorted) {
      while (corners.length > 1 && !turnsLeft(corners.at(-2) as Point, corners.at(-1) as Point, point)) corners.pop();
      corners.push(point);
    }
    return corners.slice(0, -1);
  };
  const sorted = points.toSorted((a, b) => a.x - b.x || a.y - b.y);
  return points.length < 3 ? points : [...half(sorted), ...half(sorted.toReversed())];
}

function distanceToSegment(point: Point, [from, to]: Segment): number {
  const along = ((point.x - from.x) * (to.x - from.x) + (point.y - from.y) * (to.y - from.y)) / distance(from, to) ** 2;
  return distance(point, mix(from, to, clamp(along, 0, 1)));
}

/** A gentle bow from one point to another. The way back bows to the other side, so the two never coincide. */
export function bow(from: Point, to: Point, bend = 0.18): Point[] {
  const control = step(mix(from, to, 0.5), heading(from, to) - Math.PI / 2, distance(from, to) * bend);
  return Array.from({ length: 21 }, (_, at) => mix(mix(from, control, at / 20), mix(control, to, at / 20), at / 20));
}

export const easeOut = (progress: number) => 1 - (1 - progress) ** 3;

/** The item for which `cost` is lowest, if any is below `limit`. */
export function cheapest<T>(items: Iterable<T>, cost: (item: T) => number, limit = Infinity): T | undefined {
  let best: T | undefined;
  let lowest = limit;
  for (const item of items) {
    const value = cost(item);
    if (value < lowest) [best, lowest] = [item, value];
  }
  return best;
}
