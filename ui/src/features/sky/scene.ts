import type { ItemMark, ItemRef, ItemTraffic, ServerId, SkyChart, SkyLine, Star } from "../../generated/api";
import { describeMark } from "../../state/findings";
import { itemId } from "../../state/selection";
import { hull, type Point, type Size } from "./paint/geometry";
import type { Shape } from "./paint/painter";

export type Measure = "tokens" | "calls" | "latency" | "bytes";

export type Body = Star & {
  id: string;
  serverName: string;
  shape: Shape;
  color: string;
  /** Its size by the chosen measure, from 0 to 1. */
  weight: number;
  findings: string[];
  /** One of its findings is an error. */
  isFaulty: boolean;
};
export type Link = Omit<SkyLine, "from" | "to"> & { from: Body; to: Body };
export type Group = Point & { text: string; server: ServerId; color: string; radius: number; spacing: number };
/** One server's stars. */
export type Constellation = { server: ServerId; name: string; color: string; spacing: number; outline: Point[] };

/** The sky as Rust laid it out, with the colours and sizes that the page gives it. */
export type Scene = Size & {
  /** The heaviest first, which is the order in which they get labels. */
  bodies: Body[];
  byId: Map<string, Body>;
  links: Link[];
  groups: Group[];
  constellations: Constellation[];
  flagged: Body[];
  /** Each server's few largest stars. */
  heaviest: Body[];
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

const HEAVIEST_OF_A_SERVER = 3;

export const refOf = ({ server, kind, key }: Star): ItemRef => ({ server, kind, key });

export function buildScene(
  { sky, findings }: SkyChart,
  servers: Map<ServerId, { name: string; color: string }>,
  measure: Measure,
  traffic: Map<string, ItemTraffic>,
  marks: Map<string, ItemMark>,
): Scene {
  const bodies = sky.stars.map((star): Body => {
    const id = itemId(star);
    const weight = measure === "tokens" ? star.tokens : (traffic.get(id)?.[measure] ?? 0);
    const { name: serverName, color } = servers.get(star.server) ?? { name: "", color: "#888888" };
    const mark = marks.get(id);
    const [findings, isFaulty] = [mark ? [describeMark(mark)] : [], mark?.severity === "error"];
    return { ...star, id, serverName, shape: SHAPES[star.app ? "app" : star.kind], color, weight, findings, isFaulty };
  });
  const full = bodies.reduce((most, { weight }) => Math.max(most, weight), FULL[measure]);
  for (const body of bodies) body.weight = Math.sqrt(body.weight / full);
  for (const { star, message } of findings) bodies[star]?.findings.push(message);

  const at = (index: number) => bodies[index] as Body;
  const byWeight = bodies.toSorted((a, b) => b.weight - a.weight);
  const byServer = [...servers.keys()].map((id) => byWeight.filter(({ server }) => server === id));
  return {
    width: sky.width,
    height: sky.height,
    bodies: byWeight,
    byId: new Map(bodies.map((body) => [body.id, body])),
    links: sky.lines.map(({ from, to, relation, likeness, words }) => ({
      from: at(from),
      to: at(to),
      relation,
      likeness,
      words,
    })),
    groups: sky.regions.map(({ word, stars, ...place }) => {
      const { server, color, spacing } = at(stars[0] ?? 0);
      return { ...place, text: word, server, color, spacing };
    }),
    constellations: byServer.flatMap((own) =>
      own
        .slice(0, 1)
        .map(({ server, serverName: name, color, spacing }) => ({ server, name, color, spacing, outline: hull(own) })),
    ),
    flagged: byWeight.filter(({ findings }) => findings.length),
    heaviest: byServer.flatMap((own) => own.slice(0, HEAVIEST_OF_A_SERVER).filter(({ weight }) => weight > 0)),
  };
}
