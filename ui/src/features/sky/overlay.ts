// What changes from moment to moment: traffic, a traced path, the selection and the pointer.
import type { ItemTraffic, TraceStep } from "../../generated/api";
import { itemId } from "../../state/selection";
import { type Chart, paintArrowhead, paintLink, starRadius, type View } from "./chart";
import { bow, distance, easeOut, heading, type Point, project, step } from "./geometry";
import { textWidth } from "./paint/canvas";
import type { Font, Painter } from "./paint/painter";
import type { Target } from "./picking";
import type { Body } from "./scene";
import { paintUnfolding } from "./unfolding";

export type Activity = { traffic: Map<string, ItemTraffic>; trace: TraceStep[] };

export type Moment = {
  /** How far each pulsing star's ring has spread, from 0 to 1. */
  pulses: [id: string, progress: number][];
  /** The swell of the glow on calls in flight, from 0 to 1. */
  breath: number;
  /** How far the schema has unfolded, from 0 to 1. */
  open: number;
  hovered?: Target | undefined;
};

const STEP_NUMBER: Font = { family: "mono", size: 10, weight: 600 };
const MOST_NUMBERED = 30;

export function paintOverlay(painter: Painter, chart: Chart, view: View, activity: Activity, moment: Moment) {
  const { scene, palette, selected } = chart;
  const { camera, unfolding } = view;
  const ring = (body: Body, gap: number, color: string, alpha: number, width = 1.5) =>
    painter.outline("circle", project(camera, body), starRadius(body, camera) + gap, { color, alpha, width });

  paintTrace(painter, chart, view, activity.trace);
  for (const [id, { pending, lastFailed }] of activity.traffic) {
    const body = scene.byId.get(id);
    if (!body) continue;
    const [at, radius] = [project(camera, body), starRadius(body, camera)];
    if (pending > 0) painter.glow(at, radius * 3 + 24 + 8 * moment.breath, palette.accent, 0.55 + 0.35 * moment.breath);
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
    const color = activity.traffic.get(id)?.lastFailed ? palette.error : palette.accent;
    painter.glow(project(camera, body), 38, color, 0.7 * (1 - progress));
    ring(body, 6 + 40 * easeOut(progress), color, 1 - progress, 2);
    ring(body, 6 + 22 * easeOut(progress), color, 0.5 * (1 - progress));
  }
  if (selected) {
    if (unfolding) paintUnfolding(painter, palette, unfolding, project(camera, selected), easeOut(moment.open));
    ring(selected, 7, palette.text, 1);
  }
  if (moment.hovered?.type === "star") ring(moment.hovered.body, 7, palette.text, 0.55, 1);
  if (moment.hovered?.type === "link") paintLink(painter, moment.hovered.link, camera, palette.text, 1);
}

function paintTrace(painter: Painter, { scene, palette }: Chart, { camera }: View, trace: TraceStep[]) {
  const stops = trace.flatMap(({ item, failed }) => {
    const body = scene.byId.get(itemId(item));
    return body ? [{ body, color: failed ? palette.error : palette.accent }] : [];
  });
  const numbers = new Map<Body, number[]>();
  for (const [index, { body, color }] of stops.entries()) {
    numbers.set(body, [...(numbers.get(body) ?? []), index + 1]);
    const previous = stops[index - 1]?.body;
    if (!previous || previous === body) continue;
    const [from, to] = [project(camera, previous), project(camera, body)];
    const clear = starRadius(body, camera) + 7;
    const curve = bow(from, to).filter((point) => distance(point, from) > clear && distance(point, to) > clear);
    const last = curve.at(-1);
    if (!last) continue;
    const tip = step(to, heading(to, last), clear);
    // Later steps are brighter, so the direction of time shows at a glance.
    const alpha = 0.45 + (0.55 * index) / stops.length;
    painter.path([...curve, tip], { color, alpha, width: 1.6 });
    paintArrowhead(painter, tip, heading(last, to), color, alpha);
  }
  for (const [body, visits] of numbers.size <= MOST_NUMBERED ? numbers : []) {
    const text = visits.length > 3 ? `${visits[0]} ×${visits.length}` : visits.join(",");
    const width = textWidth(text, STEP_NUMBER);
    const centre: Point = step(project(camera, body), -Math.PI / 2, starRadius(body, camera) + 15);
    const ends = [-1, 1].map((side) => step(centre, 0, (side * (width - 6)) / 2));
    for (const end of ends) painter.fill("circle", end, 7, palette.accent);
    painter.path(ends, { color: palette.accent, width: 14 });
    painter.text(text, step(centre, 0, -width / 2), STEP_NUMBER, { color: palette.edge });
  }
}
