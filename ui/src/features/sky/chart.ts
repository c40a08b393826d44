// The still part of the picture: graticule, lines, stars and labels.
import type { Relation } from "../../generated/api";
import {
  add,
  around,
  type Box,
  type Camera,
  clamp,
  distance,
  heading,
  mix,
  type Point,
  project,
  type Size,
  step,
  within,
} from "./geometry";
import { type Label, LabelRoom, LEFT_FIRST, labelStart, RIGHT_FIRST } from "./labels";
import type { Font, Ink, Painter } from "./paint/painter";
import type { Palette } from "./paint/palette";
import type { Body, Link, Scene } from "./scene";
import type { Unfolding } from "./unfolding";

export type Chart = {
  scene: Scene;
  palette: Palette;
  selected: Body | undefined;
  /** The stars that a search or a trace picks out; the rest fade. */
  highlighted: Set<Body> | null;
  /** The servers share one constellation, so none has a place for its name. */
  mingled: boolean;
};
export type View = { camera: Camera; size: Size; unfolding: Unfolding | undefined };

/** The bands at the top and bottom that the toolbar and the legend cover. */
export const INSET = { top: 44, bottom: 34 };
/** In pixels between neighbours: lines appear at the first, and names take over from regions at the second. */
export const LINES_FROM = 11;
const NAMES_FROM = 24;
const MOST_LABELS = 220;

const NAME: Font = { family: "sans", size: 12 };
const SMALL_NAME: Font = { ...NAME, size: 11 };
const SELECTED_NAME: Font = { ...NAME, weight: 600 };
const SERVER: Font = { family: "sans", size: 11, weight: 650, tracking: 3 };
const REGION: Font = { family: "sans", size: 13, weight: 550 };
export const DASHES: Record<Relation, number[]> = { alike: [], parameters: [], feeds: [6, 3], app: [1.5, 3] };

export function starRadius({ weight, spacing }: Body, { k }: Camera): number {
  return (1.5 + 4.2 * weight ** 2) * clamp((spacing * k) / 52, 0.09, 2.2) ** 0.55;
}

export function paintBackdrop(painter: Painter, palette: Palette, { width, height }: Size) {
  painter.glow({ x: width / 2, y: height / 2 }, Math.hypot(width, height) * 0.85, palette.centre, 1);
}

/** Paints what lies within `margin` of the view. Labels keep to the view itself. */
export function paintChart(painter: Painter, chart: Chart, view: View, margin = 0) {
  const { scene, palette, highlighted, selected } = chart;
  const { camera, size } = view;
  const at = (point: Point) => project(camera, point);
  const strength = (body: Body) => (highlighted && !highlighted.has(body) && body !== selected ? 0.2 : 1);
  const bodies = scene.bodies.filter((body) => within(at(body), size, margin + 30));
  const links = scene.links.filter(
    ({ from, to }) =>
      from.spacing * camera.k >= LINES_FROM && within(at(from), size, margin + distance(at(from), at(to))),
  );

  paintGraticule(painter, palette, scene, camera);
  for (const { radius, color, spacing, ...centre } of scene.regions) {
    const haze = 1 - (spacing * camera.k) / (NAMES_FROM * 2);
    if (haze > 0)
      painter.glow(
        at(centre),
        radius * camera.k * 2.6,
        color,
        haze * (highlighted ? 0.05 : palette.dark ? 0.42 : 0.18),
      );
  }
  for (const link of links) {
    const isOwn = link.from === selected || link.to === selected;
    const alpha = (isOwn ? 0.7 : 0.24 + 0.3 * link.likeness) * Math.min(strength(link.from), strength(link.to));
    paintLink(painter, link, camera, link.from.server === link.to.server ? link.from.color : palette.text, alpha);
  }
  for (const body of bodies) {
    const glow = (palette.dark ? 0.8 : 0.42) * strength(body) * (body.spacing * camera.k < LINES_FROM ? 0.45 : 1);
    painter.glow(at(body), starRadius(body, camera) * 6.2, body.color, glow);
  }
  for (const body of bodies) paintStar(painter, palette, body, camera, strength(body));

  for (const { label, ink } of placeLabels(chart, view, bodies, links)) {
    painter.text(label.text, labelStart(label), label.font, ink);
  }
}

function paintGraticule(painter: Painter, { grid }: Palette, scene: Scene, camera: Camera) {
  const outer = Math.hypot(scene.width, scene.height) * camera.k * 0.42;
  if (outer > 6000) return;
  for (const share of [0.34, 0.67, 1]) painter.outline("circle", camera, outer * share, { color: grid });
  for (let tick = 0; tick < 120; tick++) {
    const angle = (tick * Math.PI) / 60;
    const inner = tick % 10 === 0 ? outer * 0.34 : outer - 6;
    painter.path([step(camera, angle, inner), step(camera, angle, outer)], { color: grid, alpha: tick % 10 ? 1 : 0.5 });
  }
}

export function paintLink(painter: Painter, link: Link, camera: Camera, color: string, alpha: number) {
  const [from, to] = [project(camera, link.from), project(camera, link.to)];
  const angle = heading(from, to);
  // Lines stop short of their stars, as on a printed chart.
  const gap = (body: Body) => Math.min(starRadius(body, camera) * 1.5 + 3, distance(from, to) / 3);
  const ends = [step(from, angle, gap(link.from)), step(to, angle, -gap(link.to))] as const;
  const stroke = { color, alpha, dash: DASHES[link.relation] };
  if (link.relation === "parameters" && link.from.spacing * camera.k >= NAMES_FROM) {
    for (const side of [-1.2, 1.2])
      painter.path(
        ends.map((end) => step(end, angle + Math.PI / 2, side)),
        { ...stroke, alpha: alpha * 0.8 },
      );
  } else {
    painter.path(ends, stroke);
  }
  if (link.relation === "feeds") paintArrowhead(painter, ends[1], angle, color, Math.min(1, alpha * 1.6));
}

export function paintArrowhead(painter: Painter, tip: Point, angle: number, color: string, alpha: number) {
  painter.path([step(tip, angle + 2.65, 7), tip, step(tip, angle - 2.65, 7)], { color, alpha, width: 1.3 });
}

function paintStar(painter: Painter, palette: Palette, body: Body, camera: Camera, alpha: number) {
  const [at, radius] = [project(camera, body), starRadius(body, camera)];
  const isClose = body.spacing * camera.k >= NAMES_FROM;
  if (isClose && body.weight > 0.88) {
    for (const angle of [0, Math.PI / 2]) {
      for (const reach of [2.2, 3.2, 4.4]) {
        const spike = [step(at, angle, radius * reach), step(at, angle, -radius * reach)];
        painter.path(spike, { color: body.color, alpha: alpha * 0.22 });
      }
    }
  }
  if (body.spacing * camera.k < LINES_FROM) {
    // Far off, an even brightness would read as a printed screen and not as a crowd.
    const twinkle = Math.abs(body.x * 9973 + body.y * 7919) % 1;
    const color = palette.dark && twinkle > 0.8 ? "#ffffff" : body.color;
    return painter.fill(body.shape, at, radius * (0.8 + 0.6 * twinkle ** 3), color, alpha * (0.45 + 0.55 * twinkle));
  }
  if (radius > 2) painter.fill(body.shape, at, radius + 0.8, body.color, alpha * (palette.dark ? 1 : 0.5));
  const core = palette.dark ? "#ffffff" : body.color;
  painter.fill(body.shape, at, palette.dark && radius > 2 ? radius - 0.3 : radius, core, alpha);
  if (body.findings.length && isClose)
    painter.outline("circle", at, radius + 4.5, {
      color: body.isFaulty ? palette.error : palette.warning,
      alpha,
      width: 1.2,
    });
}

type Inked = { label: Label; ink: Ink };

function placeLabels(
  { scene, palette, selected, highlighted, mingled }: Chart,
  view: View,
  bodies: Body[],
  links: Link[],
) {
  const { camera, size, unfolding } = view;
  const at = (point: Point) => project(camera, point);
  const isClose = ({ spacing }: { spacing: number }) => spacing * camera.k >= NAMES_FROM;
  const height = Math.max(0, size.height - INSET.top - INSET.bottom);
  const room = new LabelRoom({ x: 6, y: INSET.top, width: Math.max(0, size.width - 12), height });
  const placed: Inked[] = [];
  const keep = (label: Label | undefined, color: string, more?: Partial<Ink>) =>
    label && placed.push({ label, ink: { color, ...more } });

  const solid = bodies.filter((body) => isClose(body) && (highlighted?.has(body) ?? true) && within(at(body), size));
  const neighbours = (body: Body) =>
    solid.filter((other) => other !== body && Math.abs(other.y - body.y) * camera.k < 60);

  for (const { from, to } of links) room.cross([at(from), at(to)]);
  if (selected) {
    const shifted = (box: Box) => ({ ...box, ...add(at(selected), box) });
    for (const petal of unfolding?.petals ?? []) {
      room.take(shifted(around(petal.at, 4)));
      if (petal.label) room.take(shifted(petal.label.box));
      for (const share of [0.4, 0.55, 0.7, 0.85]) room.take(shifted(around(mix(petal.from, petal.at, share), 1)));
    }
    const beside = (gap: number, rivals: Point[]) =>
      room.beside(selected.name, SELECTED_NAME, at(selected), starRadius(selected, camera) + gap, RIGHT_FIRST, rivals);
    const rivals = neighbours(selected).map(at);
    keep(beside(12, rivals) ?? beside(22, rivals) ?? beside(12, []) ?? beside(26, []), palette.text, {
      halo: palette.ground,
    });
  }
  // Only the selected star's name, which must always show, may cover another star.
  for (const body of solid) {
    room.take(around(at(body), starRadius(body, camera) + 2));
  }
  for (const region of scene.regions.filter((region) => !isClose(region))) {
    keep(
      room.atBest(region.text, REGION, () => [at(region)]),
      palette.text,
      { alpha: highlighted ? 0.35 : 1, halo: palette.ground },
    );
  }

  const named = bodies.filter((body) => body !== selected && within(at(body), size));
  const wanted = highlighted ? named.filter((body) => highlighted.has(body)) : named.filter(isClose);
  for (const body of named.length > MOST_LABELS ? [] : named) room.crowd(around(at(body), 9));
  for (const members of mingled ? [] : scene.servers) {
    const { server, color } = members[0] as Body;
    const [own, others] = [members.map(at), bodies.filter((body) => body.server !== server).map(at)];
    const title = (isFit: (site: Point) => boolean) =>
      room.atBest(server.toUpperCase(), SERVER, (width) => titleSites(own, width).filter(isFit));
    // Nearer to another server's stars, it would seem to name those.
    keep(title((site) => nearest(site, own) < nearest(site, others) * 0.7) ?? title(() => true), color);
  }
  for (const body of wanted.slice(0, MOST_LABELS)) {
    const gap = starRadius(body, camera) + (body.findings.length ? 9 : 7);
    const crowd = neighbours(body).filter((other) => distance(body, other) * camera.k < 90);
    const sides = crowd.reduce((lean, { x }) => lean + Math.sign(x - body.x), 0) > 0 ? LEFT_FIRST : RIGHT_FIRST;
    const font = body.spacing * camera.k < 48 ? SMALL_NAME : NAME;
    keep(
      room.beside(body.name, font, at(body), gap, sides, neighbours(body).map(at)),
      highlighted ? palette.text : palette.label,
    );
  }
  return placed;
}

const nearest = (from: Point, points: Point[]) =>
  points.reduce((least, point) => Math.min(least, distance(from, point)), Infinity);

/** Above a server's stars, or else below them, beside them, or in a corner of their bounds. */
function titleSites(stars: Point[], width: number): Point[] {
  const extreme = (of: (point: Point) => number) => stars.reduce((most, star) => Math.max(most, of(star)), -Infinity);
  const middle = stars.reduce((sum, { x }) => sum + x, 0) / stars.length;
  const [top, bottom] = [-extreme(({ y }) => -y), extreme(({ y }) => y)];
  const [left, right] = [-extreme(({ x }) => -x), extreme(({ x }) => x)];
  const sides = [left - 20 - width / 2, right + 20 + width / 2].map((x) => ({ x, y: (top + bottom) / 2 }));
  const corners = [top, bottom].flatMap((y) => [left + 30, right - 30, right + 30].map((x) => ({ x, y })));
  const rows = [top - 36, top - 22, bottom + 34, bottom + 22];
  return [...rows.flatMap((y) => [0, -70, 70].map((x) => ({ x: middle + x, y }))), ...sides, ...corners];
}
