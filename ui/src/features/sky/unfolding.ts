import { tree } from "d3-hierarchy";
import type { SchemaNode } from "../../generated/api";
import { type Label, LabelRoom, labelStart } from "./labels";
import { add, around, type Box, bow, cheapest, distance, distanceToBox, mix, type Point, step } from "./paint/geometry";
import type { Font, Painter } from "./paint/painter";
import type { Palette } from "./paint/palette";
import { nodeLabel, nodeShape, OPTIONAL_DASH, schemaTree } from "./schemaLook";

/** More than this crowds the star; the Schema tab has the rest. */
const MOST_NODES = 30;
const FONT: Font = { family: "mono", size: 11 };
/** A place under the legend or the toolbar is as bad as one on this many stars. */
const COVERED_COST = 2;
const ORIGIN = { x: 0, y: 0 };
/** Points along the places where the star's own name can go: right, left, above and below. One must stay clear. */
const NAME_SITES = [
  { x: 65, y: 0 },
  { x: -65, y: 0 },
  { x: 0, y: -25 },
  { x: 0, y: 25 },
].map((middle) => [-40, -20, 0, 20, 40].map((along) => step(middle, 0, along)));

/** A schema's node beside its star. Places are in pixels from the star. */
export type Petal = { node: SchemaNode; at: Point; from: Point; angle: number; output: boolean; label?: Label };
export type Unfolding = { nodes: SchemaNode[]; petals: Petal[]; reach: number };

/**
 * Fans the input out on the star's emptiest side and the output opposite. `crowding` rates a place, and `covered` is what
 * lies over the sky. Both are in pixels from the star.
 */
export function unfold(nodes: SchemaNode[], crowding: (offset: Point) => number, covered: Box[]): Unfolding {
  const shown = nodes.slice(0, MOST_NODES);
  const fans = shown.filter(({ parent }) => parent === null).map((root) => fan(shown, root));
  const turns = Array.from({ length: 16 }, (_, at) => Math.PI / 2 + (at * Math.PI) / 8);
  // The second fan may lean a little, to get out of a neighbour's way.
  const poses = turns.flatMap((turn) => [0, 0.6, -0.6].map((lean) => fans.flatMap((at, nth) => at(turn + lean * nth))));
  const isCovered = (place: Point) => covered.some((box) => distanceToBox(place, box) < FONT.size);
  const crowded = (places: Point[]) =>
    places.reduce((sum, place) => sum + crowding(place) + (isCovered(place) ? COVERED_COST : 0), 0);
  const cost = (petals: Petal[]) => {
    const stems = petals.flatMap(({ from, at, angle }) => [mix(from, at, 0.5), step(at, angle, 24), at]);
    const blocked = (site: Point[]) => site.filter((place) => stems.some((stem) => distance(stem, place) < 18)).length;
    const name = Math.min(...NAME_SITES.map((site) => crowded(site) + blocked(site)));
    return crowded(stems) + 4 * crowded(petals.map(({ at }) => at)) + 2 * name;
  };
  const petals = cheapest(poses, cost) ?? [];

  const reach = Math.max(0, ...petals.map(({ at }) => distance(ORIGIN, at)));
  const room = new LabelRoom(around(ORIGIN, reach + 260));
  for (const box of [around(ORIGIN, 14), ...covered]) room.take(box);
  for (const { at, from } of petals) {
    room.take(around(at, 3));
    room.bar([from, at]);
  }
  for (const petal of petals) {
    const hidden = nodes.slice(MOST_NODES).filter(({ parent }) => parent !== null && nodes[parent] === petal.node);
    const orNull = petal.node.typeName.endsWith(" | null") ? `: ${petal.node.typeName}` : "";
    const text = `${petal.output && petal.from === ORIGIN ? "→ " : ""}${nodeLabel(petal.node)}${orNull}`;
    const sides = [0, 0.8, -0.8, 1.6, -1.6, 2.4, -2.4].map((turn) => petal.angle + turn);
    const beside = (gap: number) =>
      room.beside([hidden.length ? `${text} +${hidden.length}` : text], FONT, petal.at, gap, sides);
    petal.label = beside(9) ?? beside(16);
  }
  return { nodes, petals, reach };
}

function fan(nodes: SchemaNode[], root: SchemaNode): (turn: number) => Petal[] {
  const output = root.role === "output";
  const whole = schemaTree(nodes, root);
  const leaves = whole.leaves().length;
  const spread = Math.min(leaves * 0.72, output ? 1.5 : 3.5);
  const first = Math.max(output ? 44 : 52, (leaves * 17) / spread - (whole.height - 1) * 20);
  const laid = tree<SchemaNode>()
    .size([spread, 1])
    .separation(() => 1)(whole);
  return (turn) => {
    const angleOf = (x: number) => turn + (output ? Math.PI : 0) + spread / 2 - x;
    const place = ({ x, depth }: typeof laid) => (depth ? step(ORIGIN, angleOf(x), first + (depth - 1) * 40) : ORIGIN);
    return laid.links().map(({ source, target }) => ({
      node: target.data,
      at: place(target),
      from: place(source),
      angle: angleOf(target.x),
      output,
    }));
  };
}

export function paintUnfolding(painter: Painter, palette: Palette, unfolding: Unfolding, star: Point, open: number) {
  const place = (offset: Point) => mix(star, add(star, offset), open);
  const colorOf = ({ node, output }: Petal) => (node.problem ? palette.error : output ? palette.ok : palette.accent);
  for (const petal of unfolding.petals) {
    const { node, at, from } = petal;
    const color = colorOf(petal);
    const start = from === ORIGIN ? step(star, petal.angle, 12 * open) : place(from);
    painter.path([start, place(at)], { color, alpha: 0.6, dash: node.required ? [] : OPTIONAL_DASH });
    if (node.recursTo !== null) {
      const again = unfolding.petals.find((other) => other.node === unfolding.nodes[node.recursTo ?? 0]);
      painter.path(bow(place(at), place(again?.at ?? ORIGIN), 0.5), { color, alpha: 0.45, dash: [5, 3] });
    }
  }
  for (const petal of unfolding.petals) {
    const { node, at, label } = petal;
    painter.fill(nodeShape(node), place(at), 2.8, node.required ? colorOf(petal) : palette.centre);
    painter.outline(nodeShape(node), place(at), 2.8, { color: colorOf(petal) });
    if (label)
      painter.text(label.text, place(labelStart(label)), FONT, {
        color: colorOf(petal),
        alpha: open ** 4,
        halo: palette.ground,
      });
  }
}
