// The still part of the picture: lines and stars, on their ground and with their names.

import { partition } from "../../lib/lists";
import { type Chart, FEW_STARS, isClose, LINES_FROM, starColor, starRadius, strength, type View } from "./chart";
import { paintGround } from "./ground";
import { labelStart } from "./labels";
import { arc, isDrawn, paintArrowhead, paintLink } from "./lines";
import { nameStars } from "./naming";
import { type Camera, distance, type Point, project, step, within } from "./paint/geometry";
import type { Painter } from "./paint/painter";
import type { Body } from "./scene";

const GLOWS_FROM = 0.7;

const isInCrowd = (chart: Chart, among: { spacing: number }, camera: Camera) =>
  among.spacing * camera.k < LINES_FROM && !isClose(chart, among, camera);

/** From 0 to 1. Far off, an even brightness would read as a printed screen and not as a crowd. */
const twinkleOf = ({ x, y }: Point) => Math.abs(x * 9973 + y * 7919) % 1;

/** Paints what lies within `margin` of the view. Labels keep to the view itself. */
export function paintChart(painter: Painter, chart: Chart, view: View, margin = 0) {
  const { scene, palette, selected, lens, mode } = chart;
  const { camera, size, unfolding } = view;
  const at = (point: Point) => project(camera, point);
  const isInSight = (body: Body) => within(at(body), size, margin + 30);
  const bodies = scene.bodies.filter(isInSight);
  const isAllCrowd = mode !== "flow" && scene.constellations.every((own) => isInCrowd(chart, own, camera));
  const [crowd, apart] = isAllCrowd ? [bodies, []] : partition(bodies, (body) => isInCrowd(chart, body, camera));
  const links = (isAllCrowd ? [] : scene.links).filter(
    (link) =>
      isDrawn(chart, link, camera) && within(at(link.from), size, margin + distance(at(link.from), at(link.to))),
  );

  paintGround(painter, chart, view);
  for (const link of links) {
    const { from, to, likeness, relation } = link;
    const isOwn = !unfolding && (from === selected || to === selected);
    const own = isOwn ? 0.85 : mode === "flow" ? 0.65 : (palette.dark ? 0.24 : 0.4) + 0.3 * likeness;
    const faded =
      Math.min(strength(chart, view, from), strength(chart, view, to)) * (lens && mode !== "flow" ? 0.5 : 1);
    const isColored = !lens && from.server === to.server && (palette.dark || mode === "flow");
    paintLink(
      painter,
      chart,
      link,
      camera,
      relation === "fed" ? palette.accent : isColored ? from.color : palette.ink,
      own * faded,
    );
  }
  for (const { wanted, chosen, runs } of lens?.confusions ?? []) {
    const points = arc(wanted, chosen, camera);
    painter.path(points, { color: palette.error, width: 1 + Math.min(2.5, Math.sqrt(runs) / 2) });
    paintArrowhead(painter, points, palette.error, 1, 9);
  }
  // In a far crowd only the brighter stars glow. The haze of their group stands for the rest.
  const glows = (body: Body) => !isInCrowd(chart, body, camera) || twinkleOf(body) > GLOWS_FROM;
  for (const body of palette.dark ? bodies.filter(glows) : []) {
    const glow = 0.8 * strength(chart, view, body) * (body.spacing * camera.k < LINES_FROM ? 0.6 : 1);
    painter.glow(at(body), starRadius(body, camera) * (mode === "flow" ? 4 : 6.2), starColor(chart, body), glow);
  }
  paintCrowd(painter, chart, view, crowd);
  for (const body of apart) paintStar(painter, chart, body, view, strength(chart, view, body));
  paintRings(painter, chart, view, lens ? apart : scene.flagged.filter(isInSight));

  for (const { label, ink, leader } of nameStars(chart, view, bodies, links)) {
    if (leader) painter.path(leader, { color: ink.color, alpha: 0.45 * (ink.alpha ?? 1), width: 0.7 });
    painter.text(label.text, labelStart(label), label.font, ink);
  }
}

/** The stars in ink come last, since a canvas is slow to change its colour. */
function paintCrowd(painter: Painter, chart: Chart, view: View, crowd: Body[]) {
  const { palette, lens } = chart;
  const { camera } = view;
  const inkedFrom = lens ? 1 : palette.dark ? 0.8 : 0.4;
  const paint = (body: Body, color: string) => {
    const twinkle = twinkleOf(body);
    const radius = starRadius(body, camera) * (0.8 + 0.6 * twinkle ** 3);
    painter.fill(
      body.shape,
      project(camera, body),
      radius,
      color,
      strength(chart, view, body) * (0.45 + 0.55 * twinkle),
    );
  };
  const [inked, tinted] = partition(crowd, (body) => twinkleOf(body) > inkedFrom);
  for (const body of tinted) paint(body, starColor(chart, body));
  for (const body of inked) paint(body, palette.ink);
}

/** A lens's frames, or else the rings of findings. */
function paintRings(painter: Painter, chart: Chart, view: View, bodies: Body[]) {
  const { scene, palette, lens } = chart;
  const { camera } = view;
  const ringsAll = !lens && scene.flagged.length <= FEW_STARS;
  for (const body of bodies.filter((body) => ringsAll || isClose(chart, body, camera))) {
    const [at, radius, alpha] = [project(camera, body), starRadius(body, camera) + 4, strength(chart, view, body)];
    const frame = lens?.marks.get(body)?.category.frame;
    const color = lens ? starColor(chart, body) : body.isFaulty ? palette.error : palette.warning;
    if (frame) painter.outline(frame, at, radius * 0.85, { color, alpha, width: 1.1 });
    else if (!lens) painter.outline("circle", at, radius, { color, alpha, width: 1.2 });
  }
}

function paintStar(painter: Painter, chart: Chart, body: Body, { camera }: View, alpha: number) {
  const { palette, lens, mode } = chart;
  const [at, radius, color] = [project(camera, body), starRadius(body, camera), starColor(chart, body)];
  if (body.weight > 0.88 && isClose(chart, body, camera)) {
    for (const angle of [0, Math.PI / 2]) {
      for (const reach of palette.dark ? [2.2, 3.2, 4.4] : [2.1]) {
        const spike = [step(at, angle, radius * reach), step(at, angle, -radius * reach)];
        painter.path(spike, palette.dark ? { color, alpha: alpha * 0.22 } : { color: palette.ink, alpha, width: 0.8 });
      }
    }
  }
  if (palette.dark) {
    if (radius > 2) painter.fill(body.shape, at, radius + 0.8, color, alpha);
    painter.fill(body.shape, at, radius > 2 ? radius - 0.3 : radius, lens ? color : "#ffffff", alpha);
  } else {
    // An engraver leaves a rim of paper around each star. Ink has a colour only where that says something.
    if (radius > 2) painter.fill(body.shape, at, radius + 1.8, palette.ground, alpha);
    painter.fill(body.shape, at, radius + 0.5, lens || mode === "meaning" ? color : palette.ink, alpha);
  }
}
