import type { Relation } from "../../generated/api";
import { type Chart, LINES_FROM, NAMES_FROM, starRadius } from "./chart";
import { bow, type Camera, distance, heading, mix, type Point, project, step } from "./paint/geometry";
import type { Painter } from "./paint/painter";
import type { Body, Link } from "./scene";

type Look = { name: string; dash: number[]; hasArrow?: boolean; isDouble?: boolean; width?: number };

/** How each relation is drawn, and what the legend calls it. */
export const LINE_LOOKS: Record<Relation, Look> = {
  alike: { name: "alike", dash: [] },
  parameters: { name: "same parameters", dash: [], isDouble: true },
  fed: { name: "seen in calls", dash: [], hasArrow: true, width: 2 },
  feeds: { name: "output fits input", dash: [6, 3], hasArrow: true },
  mayFeed: { name: "guessed from names", dash: [2, 2.5], hasArrow: true },
  app: { name: "its app", dash: [1.5, 3] },
};

export const isDrawn = ({ mode }: Chart, { from }: Link, { k }: Camera) =>
  from.spacing * k >= (mode === "flow" ? 2 : LINES_FROM);

/** Where a line runs on the screen. It stops short of its stars, as on a printed chart. */
export function course({ mode }: Chart, link: Link, camera: Camera): Point[] {
  const [from, to] = [project(camera, link.from), project(camera, link.to)];
  const gap = (body: Body) => Math.min(starRadius(body, camera) * 1.5 + 3, distance(from, to) / 3);
  if (mode !== "flow")
    return [step(from, heading(from, to), gap(link.from)), step(to, heading(to, from), gap(link.to))];
  if (to.x <= from.x) return arc(link.from, link.to, camera);
  const [start, end] = [step(from, 0, gap(link.from)), step(to, 0, -gap(link.to))];
  return Array.from({ length: 17 }, (_, at) => {
    const share = at / 16;
    return { x: mix(start, end, share).x, y: mix(start, end, share ** 2 * (3 - 2 * share)).y };
  });
}

/** A bow from one star to another that keeps clear of both. */
export function arc(start: Body, end: Body, camera: Camera): Point[] {
  const [from, to] = [project(camera, start), project(camera, end)];
  const clear = Math.min(starRadius(end, camera) + 7, distance(from, to) / 3);
  const curve = bow(from, to).filter((point) => distance(point, from) > clear && distance(point, to) > clear);
  return [...curve, step(to, heading(to, curve.at(-1) ?? from), clear)];
}

export function paintLink(painter: Painter, chart: Chart, link: Link, camera: Camera, color: string, alpha: number) {
  const points = course(chart, link, camera);
  const { dash, hasArrow, isDouble, width = 1 } = LINE_LOOKS[link.relation];
  if (isDouble && link.from.spacing * camera.k >= NAMES_FROM / 2) {
    const across = heading(link.from, link.to) + Math.PI / 2;
    for (const side of [-1.2, 1.2]) {
      painter.path(
        points.map((point) => step(point, across, side)),
        { color, alpha: alpha * 0.8 },
      );
    }
  } else {
    painter.path(points, { color, alpha, dash, width });
  }
  if (hasArrow) paintArrowhead(painter, points, color, Math.min(1, alpha * 1.6), chart.mode === "flow" ? 5 : 7);
}

/** At the end of a line. */
export function paintArrowhead(painter: Painter, points: Point[], color: string, alpha: number, size = 7) {
  const [before, tip] = [points.at(-2), points.at(-1)];
  if (!before || !tip) return;
  const angle = heading(before, tip);
  painter.path([step(tip, angle + 2.65, size), tip, step(tip, angle - 2.65, size)], { color, alpha, width: 1.3 });
}
