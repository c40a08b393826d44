// Which names the sky shows, and where. Room goes first to the names that must show.

import { BADGE_LIFT, type Chart, FEW_STARS, INSET, isClose, starColor, starRadius, strength, type View } from "./chart";
import { ALL_AROUND, type Label, LabelRoom, LEFT_FIRST, RIGHT_FIRST } from "./labels";
import { course } from "./lines";
import {
  add,
  around,
  type Box,
  distance,
  heading,
  nearestInBox,
  type Point,
  project,
  type Segment,
  step,
  within,
} from "./paint/geometry";
import type { Font, Ink } from "./paint/painter";
import type { Body, Link } from "./scene";

const NAME: Font = { family: "sans", size: 12 };
const SMALL_NAME: Font = { ...NAME, size: 11 };
const TINY_NAME: Font = { ...NAME, size: 10 };
const STRONG_NAME: Font = { ...NAME, weight: 600 };
const SERVER: Font = { family: "sans", size: 11, weight: 650, tracking: 3 };
const CROWD: Font = { family: "sans", size: 13, weight: 550 };
const GROUP: Font = { family: "sans", size: 9, weight: 600, tracking: 1.5 };
const ARGUMENT: Font = { family: "mono", size: 10 };
/** More names than this cannot all be set apart on leaders. */
const MOST_INSISTED_ON = 60;
const LEADER_LENGTHS = [14, 26, 42, 64, 90];

export type Inked = { label: Label; ink: Ink; leader?: Segment };

export function nameStars(chart: Chart, view: View, bodies: Body[], links: Link[]): Inked[] {
  const { selected, highlighted, lens, scene } = chart;
  const isInView = (body: Body) => within(project(view.camera, body), view.size);
  const inView = bodies.filter(isInView);
  const namer = new Namer(chart, view, inView, links);

  // From afar, a crowd is not looked through: only its notable stars get a name.
  const isFar = !highlighted && !lens && !scene.constellations.some((own) => isClose(chart, own, view.camera));
  const nameable = isFar ? [...new Set([...scene.heaviest, ...scene.flagged])].filter(isInView) : inView;
  const inQuestion = nameable.filter((body) => body !== selected && (highlighted?.has(body) ?? true));
  const forward = inQuestion.filter(({ server }) => server === (chart.forward ?? server));
  const picked = lens ? forward.filter((body) => lens.marks.get(body)?.category.frame) : highlighted ? forward : [];
  const notable = [new Set(scene.heaviest), new Set(scene.flagged)].flatMap((some) =>
    lens ? [] : forward.filter((body) => some.has(body)),
  );
  const answers = chart.answer?.tools.map(({ body }) => body).filter((body) => inQuestion.includes(body)) ?? [];
  const insisted = new Set([...new Set([...answers, ...picked, ...notable])].slice(0, MOST_INSISTED_ON));

  namer.nameRequest();
  namer.nameServers();
  namer.nameGroups(false);
  for (const body of insisted) namer.nameStar(body, true);
  namer.nameGroups(true);
  const isLegible = (body: Body) => !insisted.has(body) && (isClose(chart, body, view.camera) || chart.found);
  const legible = [...new Set([...forward.filter(isLegible), ...inQuestion.filter(isLegible)])];
  for (const body of legible.slice(0, FEW_STARS)) namer.nameStar(body, false);
  namer.nameArguments(links);
  return namer.placed;
}

class Namer {
  readonly placed: Inked[] = [];
  readonly #room: LabelRoom;
  /** The stars that a label keeps clear of, or it would seem to be theirs. */
  readonly #solid: Body[];

  constructor(
    private readonly chart: Chart,
    private readonly view: View,
    private readonly bodies: Body[],
    links: Link[],
  ) {
    const { camera, size, unfolding, covered } = view;
    const { selected, highlighted, badges, answer } = chart;
    const height = Math.max(0, size.height - INSET.top - INSET.bottom);
    const room = new LabelRoom({ x: 6, y: INSET.top, width: Math.max(0, size.width - 12), height });
    this.#room = room;
    this.#solid = bodies.filter((body) => isClose(chart, body, camera) && (highlighted?.has(body) ?? true));

    for (const box of covered) room.take(box);
    for (const link of links) room.cross(course(chart, link, camera));
    for (const [body, text] of badges) {
      const centre = step(this.#at(body), -Math.PI / 2, starRadius(body, camera) + BADGE_LIFT);
      room.take({ x: centre.x - 5 - text.length * 3, y: centre.y - 7, width: 10 + text.length * 6, height: 14 });
    }
    if (answer) room.take(around(this.#at(answer.at), 8));
    for (const { body } of answer?.tools ?? []) room.cross([this.#at(answer?.at ?? body), this.#at(body)]);
    if (selected) {
      const star = this.#at(selected);
      const shifted = (box: Box) => ({ ...box, ...add(star, box) });
      for (const petal of unfolding?.petals ?? []) {
        room.take(shifted(around(petal.at, 4)));
        room.bar([add(star, petal.from), add(star, petal.at)]);
        if (petal.label) room.take(shifted(petal.label.box));
      }
      // Only this name may cover another star.
      if (bodies.includes(selected)) this.nameStar(selected, true);
    }
    for (const body of this.#solid) room.take(around(this.#at(body), starRadius(body, camera) + 2));
    for (const body of bodies.length > FEW_STARS ? [] : bodies) room.crowd(around(this.#at(body), 6));
  }

  #at(point: Point) {
    return project(this.view.camera, point);
  }

  /** With `insists`, a name that finds no room beside its star stands further off, on a leader. */
  nameStar(body: Body, insists: boolean) {
    const { chart, view } = this;
    const { camera } = view;
    const [at, isSelected, apart] = [this.#at(body), body === chart.selected, body.spacing * camera.k];
    const remark = this.#remark(body);
    const text = isSelected ? [body.name, remark] : [body.label, remark];
    const font = isSelected ? STRONG_NAME : apart < 30 && !chart.found ? TINY_NAME : apart < 48 ? SMALL_NAME : NAME;
    const isRinged = chart.lens ? chart.lens.marks.get(body)?.category.frame : body.findings.length;
    const gap = starRadius(body, camera) + (isSelected ? 12 : isRinged ? 8 : 6);
    const rivals = this.#solid.filter((other) => other !== body && Math.abs(other.y - body.y) * camera.k < 60);
    const isPicked = isSelected || (chart.highlighted && !chart.lens);
    const ink = {
      color: remark && chart.lens ? starColor(chart, body) : isPicked ? chart.palette.text : chart.palette.label,
      alpha: Math.min(1, strength(chart, view, body) * 1.25),
      halo: isSelected || !isClose(chart, body, camera) || chart.mode === "flow" ? chart.palette.ground : undefined,
    };

    const label = this.#room.beside(
      text,
      font,
      at,
      gap,
      this.#sides(body, rivals),
      rivals.map((rival) => this.#at(rival)),
    );
    if (label) return void this.placed.push({ label, ink });
    for (const length of insists ? LEADER_LENGTHS : []) {
      const far = this.#room.beside(text, font, at, gap + length, ALL_AROUND);
      if (!far) continue;
      const end = nearestInBox(at, far.box);
      const leader: Segment = [step(at, heading(at, end), gap - 3), step(end, heading(end, at), 2)];
      this.#room.cross(leader);
      // So far off, it may stand among another server's stars, and its colour tells whose it is.
      const isPlain = !isPicked && !chart.lens && chart.scene.constellations.length > 1;
      return void this.placed.push({ label: far, ink: isPlain ? { ...ink, color: body.color } : ink, leader });
    }
  }

  #remark(body: Body): string | undefined {
    const near = this.chart.answer?.tools.find((tool) => tool.body === body);
    if (near) return near.isCloseCall ? "close call" : undefined;
    return this.chart.lens?.marks.get(body)?.remark;
  }

  #sides(body: Body, rivals: Body[]): number[] {
    if (this.chart.mode === "flow") {
      return this.chart.scene.links.some(({ to }) => to === body) ? RIGHT_FIRST : LEFT_FIRST;
    }
    const crowd = rivals.filter((other) => distance(body, other) * this.view.camera.k < 90);
    return crowd.reduce((lean, { x }) => lean + Math.sign(x - body.x), 0) > 0 ? LEFT_FIRST : RIGHT_FIRST;
  }

  #keep(label: Label | undefined, ink: Ink) {
    if (label) this.placed.push({ label, ink });
  }

  nameRequest() {
    const { answer, palette } = this.chart;
    const beside = (gap: number) =>
      answer && this.#room.beside([`“${answer.request}”`], STRONG_NAME, this.#at(answer.at), gap, ALL_AROUND);
    this.#keep(beside(13) ?? beside(26), { color: palette.accent, halo: palette.ground });
  }

  nameServers() {
    const { scene, mode, forward } = this.chart;
    for (const { server, name, color, outline } of mode === "meaning" ? [] : scene.constellations) {
      const own = (mode === "flow" ? firstFigure(scene.bodies, server) : outline).map((point) => this.#at(point));
      const others = this.bodies.filter((body) => body.server !== server).map((body) => this.#at(body));
      const title = (isFit: (site: Point) => boolean) =>
        this.#room.atBest([name.toUpperCase()], SERVER, (width) =>
          titleSites(own, width, mode === "flow").filter(isFit),
        );
      // Nearer to another server's stars, it would seem to name those.
      const label = title((site) => nearest(site, own) < nearest(site, others) * 0.7) ?? title(() => true);
      this.#keep(label, { color, alpha: forward && forward !== server ? 0.4 : 1 });
    }
  }

  /** From afar a crowd's name stands for its stars. Close up, a group's name goes in a gap among them. */
  nameGroups(areClose: boolean) {
    const { scene, palette, highlighted, forward } = this.chart;
    const { camera, unfolding } = this.view;
    for (const group of scene.groups.filter((group) => isClose(this.chart, group, camera) === areClose)) {
      const centre = this.#at(group);
      if (!areClose) {
        const label = this.#room.atBest([group.text], CROWD, () => [centre]);
        this.#keep(label, { color: palette.text, alpha: highlighted ? 0.35 : 1, halo: palette.ground });
      } else if (!highlighted && group.server === (forward ?? group.server)) {
        const reach = group.radius * camera.k + 10;
        const sites = Array.from({ length: 40 }, (_, at) => step(centre, at * 2.4, reach * Math.sqrt(at / 40)));
        const label = this.#room.atBest([group.text.toUpperCase()], GROUP, () => sites);
        this.#keep(label, { color: group.color, alpha: unfolding ? 0.35 : 0.85 });
      }
    }
  }

  /** In a flow, each argument is named once for the tool that feeds it, on one of its lines. */
  nameArguments(links: Link[]) {
    const { chart, view } = this;
    const fans = new Map<string, Link[]>();
    for (const link of chart.mode === "flow" && links.length <= FEW_STARS * 2 ? links : []) {
      const key = JSON.stringify([link.from.id, link.words]);
      fans.set(key, [...(fans.get(key) ?? []), link]);
    }
    for (const fan of fans.values()) {
      const shown = fan.filter(({ from, to }) => strength(chart, view, from) + strength(chart, view, to) === 2);
      const courses = shown.map((link) => course(chart, link, view.camera));
      const sites = [6, 8, 4, 10].flatMap((at) => courses.flatMap((points) => points[at] ?? []));
      const label = this.#room.atBest([shown[0]?.words.join(", ") ?? ""], ARGUMENT, () => sites);
      this.#keep(label, { color: chart.palette.accent, halo: chart.palette.ground });
    }
  }
}

const nearest = (from: Point, points: Point[]) =>
  points.reduce((least, point) => Math.min(least, distance(from, point)), Infinity);

/** A server's flow may run on in a further stack. Its name goes over the first. */
function firstFigure(bodies: Body[], server: string): Point[] {
  const own = bodies.filter((body) => body.server === server);
  const left = own.reduce((least, { x }) => Math.min(least, x), Infinity);
  return own.filter(({ x, spacing }) => x < left + spacing * 5);
}

/** Above a server's stars, or else below them, beside them, or in a corner of their bounds. */
function titleSites(stars: Point[], width: number, isAboveOnly: boolean): Point[] {
  const extreme = (of: (point: Point) => number) => stars.reduce((most, star) => Math.max(most, of(star)), -Infinity);
  const [top, bottom] = [-extreme(({ y }) => -y), extreme(({ y }) => y)];
  const [left, right] = [-extreme(({ x }) => -x), extreme(({ x }) => x)];
  const inRows = (rows: number[]) => rows.flatMap((y) => [0, -70, 70].map((x) => ({ x: (left + right) / 2 + x, y })));
  if (isAboveOnly) return inRows([top - 17, top - 12]);
  const sides = [left - 20 - width / 2, right + 20 + width / 2].map((x) => ({ x, y: (top + bottom) / 2 }));
  const corners = [top, bottom].flatMap((y) => [left + 30, right - 30, right + 30].map((x) => ({ x, y })));
  return [...inRows([top - 34, top - 22, bottom + 34, bottom + 22]), ...sides, ...corners];
}
