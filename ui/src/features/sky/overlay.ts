// What changes from moment to moment: traffic, a traced path, a request's tools, the selection and the pointer.
import type { ItemTraffic } from "../../generated/api";
import { clamp } from "../../lib/lists";
import { BADGE_LIFT, type Chart, starRadius, type View } from "./chart";
import { arc, paintArrowhead, paintLink } from "./lines";
import { textWidth } from "./paint/canvas";
import { distance, easeOut, heading, mix, project, step } from "./paint/geometry";
import type { Font, Painter } from "./paint/painter";
import type { Target } from "./picking";
import type { Body } from "./scene";
import { paintUnfolding } from "./unfolding";

export type Traffic = Map<string, ItemTraffic>;

export type Moment = {
  /** How far each pulsing star's ring has spread, from 0 to 1. */
  pulses: [id: string, progress: number][];
  /** The swell of the glow on calls in flight, from 0 to 1. */
  breath: number;
  /** How far the schema has unfolded, from 0 to 1. */
  open: number;
  /** How far a request's tools have lit up, from 0 to 1. */
  lit: number;
  hovered?: Target | undefined;
};

/** Of a star whose call is in flight. */
const glowRadius = (radius: number, breath: number) => radius * 3 + 24 + 8 * breath;
const PULSE_SPREAD = 40;

/** How far from a star's centre its glow or its pulse can paint. */
export const animatedReach = (radius: number) => Math.max(glowRadius(radius, 1), radius + 7 + PULSE_SPREAD) + 2;

const BADGE: Font = { family: "mono", size: 10, weight: 600 };

export function paintOverlay(painter: Painter, chart: Chart, view: View, traffic: Traffic, moment: Moment) {
  const { scene, palette, selected } = chart;
  const { camera, unfolding } = view;
  const ring = (body: Body, gap: number, color: string, alpha: number, width = 1.5) =>
    painter.outline("circle", project(camera, body), starRadius(body, camera) + gap, { color, alpha, width });

  paintPath(painter, chart, view);
  paintAnswer(painter, chart, view, moment.lit);
  for (const [id, { pending, lastFailed }] of traffic) {
    const body = scene.byId.get(id);
    if (!body) continue;
    const [at, radius] = [project(camera, body), starRadius(body, camera)];
    if (pending > 0) painter.glow(at, glowRadius(radius, moment.breath), palette.accent, 0.55 + 0.35 * moment.breath);
    if (lastFailed) {
      painter.glow(at, radius * 3 + 14, palette.error, 0.6);
      // A cross as well as a colour, for those who cannot tell red from amber.
      for (const angle of [1, 3, 5, 7].map((eighth) => (eighth * Math.PI) / 4)) {
        painter.path([step(at, angle, radius + 2), step(at, angle, radius + 8)], { color: palette.error, width: 1.8 });
      }
    }
  }
  for (const [id, progress] of moment.pulses) {
    const body = scene.byId.get(id);
    if (!body) continue;
    const color = traffic.get(id)?.lastFailed ? palette.error : palette.accent;
    painter.glow(project(camera, body), 38, color, 0.7 * (1 - progress));
    ring(body, 6 + PULSE_SPREAD * easeOut(progress), color, 1 - progress, 2);
    ring(body, 6 + 22 * easeOut(progress), color, 0.5 * (1 - progress));
  }
  if (selected) {
    if (unfolding) paintUnfolding(painter, palette, unfolding, project(camera, selected), easeOut(moment.open));
    ring(selected, 7, palette.text, 1);
  }
  if (moment.hovered?.type === "star") ring(moment.hovered.body, 7, palette.text, 0.55, 1);
  if (moment.hovered?.type === "link") paintLink(painter, chart, moment.hovered.link, camera, palette.text, 1);
}

function paintPath(painter: Painter, chart: Chart, view: View) {
  const { path, palette, badges } = chart;
  for (const [index, { body, failed }] of path.entries()) {
    const previous = path[index - 1]?.body;
    if (!previous || previous === body) continue;
    const [points, color] = [arc(previous, body, view.camera), failed ? palette.error : palette.accent];
    // Later steps are brighter, so the direction of time shows at a glance.
    const alpha = 0.45 + (0.55 * index) / path.length;
    painter.path(points, { color, alpha, width: 1.6 });
    paintArrowhead(painter, points, color, alpha);
  }
  for (const body of path.length ? badges.keys() : []) paintBadge(painter, chart, view, body, palette.accent);
}

/** The request's point, and a ray to each of its tools, one after another. */
function paintAnswer(painter: Painter, chart: Chart, view: View, lit: number) {
  const { answer, palette } = chart;
  if (!answer) return;
  const point = project(view.camera, answer.at);
  const best = answer.tools[0]?.score ?? 1;
  for (const [place, { body, score, isCloseCall }] of answer.tools.entries()) {
    const progress = clamp(lit * answer.tools.length - place, 0, 1);
    if (progress === 0) break;
    const [star, radius, share] = [project(view.camera, body), starRadius(body, view.camera), (score / best) ** 2];
    const color = isCloseCall ? palette.warning : palette.accent;
    const [from, to] = [step(point, heading(point, star), 9), step(star, heading(star, point), radius + 5)];
    if (distance(point, star) > radius + 14) {
      painter.path([from, mix(from, to, progress)], { color, alpha: 0.25 + 0.65 * share, width: 0.7 + 1.2 * share });
    }
    if (progress < 1) continue;
    painter.glow(star, radius * 2 + 16, color, share * (palette.dark ? 0.55 : 0.25));
    if (isCloseCall) painter.outline("circle", star, radius + 5, { color, width: 1.3, dash: [3, 2] });
    paintBadge(painter, chart, view, body, color);
  }
  if (palette.dark) painter.glow(point, 24, palette.accent, 0.5);
  painter.outline("circle", point, 6, { color: palette.accent, width: 1.5 });
  painter.fill("circle", point, 2.5, palette.accent);
}

function paintBadge(painter: Painter, { badges, palette }: Chart, { camera }: View, body: Body, color: string) {
  const text = badges.get(body) ?? "";
  const width = textWidth(text, BADGE);
  const centre = step(project(camera, body), -Math.PI / 2, starRadius(body, camera) + BADGE_LIFT);
  const ends = [-1, 1].map((side) => step(centre, 0, (side * (width - 6)) / 2));
  for (const end of ends) painter.fill("circle", end, 7, color);
  painter.path(ends, { color, width: 14 });
  painter.text(text, step(centre, 0, -width / 2), BADGE, { color: palette.edge });
}
