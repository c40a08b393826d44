import type { ItemMark, ItemRef, ItemTraffic, SkyChart, SkyLine, Star } from "../../generated/api";
import { itemId } from "../../state/selection";
import { describeMark } from "../findings/data";
import type { Point, Size } from "./geometry";
import type { Shape } from "./paint/painter";

export type Measure = "tokens" | "calls" | "latency" | "bytes";

export type Body = Star & {
  id: string;
  shape: Shape;
  color: string;
  /** Its size by the chosen measure, from 0 to 1. */
  weight: number;
  findings: string[];
  /** One of its findings is an error. */
  isFaulty: boolean;
};
export type Link = Omit<SkyLine, "from" | "to"> & { from: Body; to: Body };
export type Caption = Point & { text: string; color: string; radius: number; spacing: number };

/** The sky as Rust laid it out, with the colours and sizes that the page gives it. */
export type Scene = Size & {
  /** The heaviest first, which is the order in which they get labels. */
  bodies: Body[];
  byId: Map<string, Body>;
  links: Link[];
  regions: Caption[];
  servers: Body[][];
};

export const SHAPES = {
  tool: "circle",
  resource: "diamond",
  template: "square",
  prompt: "triangle",
  app: "sparkle",
} as const satisfies Record<string, Shape>;

// The value that fills a star when nothing is larger, so that the largest of a modest lot does not look huge.
const FULL: Record<Measure, number> = { tokens: 200, calls: 4, latency: 100, bytes: 4000 };

export const refOf = ({ server, kind, key }: Star): ItemRef => ({ server, kind, key });

export function buildScene(
  { sky, findings }: SkyChart,
  colors: Map<string, string>,
  measure: Measure,
  traffic: Map<string, ItemTraffic>,
  marks: Map<string, ItemMark>,
): Scene {
  const bodies = sky.stars.map((star): Body => {
    const id = itemId(star);
    const weight = measure === "tokens" ? star.tokens : (traffic.get(id)?.[measure] ?? 0);
    const color = colors.get(star.server) ?? "#888888";
    const mark = marks.get(id);
    const [findings, isFaulty] = [mark ? [describeMark(mark)] : [], mark?.severity === "error"];
    return { ...star, id, shape: SHAPES[star.app ? "app" : star.kind], color, weight, findings, isFaulty };
  });
  const full = bodies.reduce((most, { weight }) => Math.max(most, weight), FULL[measure]);
  for (const body of bodies) body.weight = Math.sqrt(body.weight / full);
  for (const { star, message } of findings) bodies[star]?.findings.push(message);

  const at = (index: number) => bodies[index] as Body;
  return {
    width: sky.width,
    height: sky.height,
    bodies: bodies.toSorted((a, b) => b.weight - a.weight),
    byId: new Map(bodies.map((body) => [body.id, body])),
    links: sky.lines.map((line) => ({ ...line, from: at(line.from), to: at(line.to) })),
    regions: sky.regions.map(({ word, star, ...place }) => ({
      ...place,
      text: word,
      color: at(star).color,
      spacing: at(star).spacing,
    })),
    servers: [...colors.keys()]
      .map((name) => bodies.filter(({ server }) => server === name))
      .filter((all) => all.length),
  };
}

export function findMatches(scene: Scene, search: string): Set<Body> | null {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = ({ name, key, summary }: Body) => {
    const text = `${name} ${key} ${summary}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
  return words.length ? new Set(scene.bodies.filter(matches)) : null;
}
