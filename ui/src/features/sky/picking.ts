import type { SchemaNode } from "../../generated/api";
import { type Chart, LINES_FROM, starRadius, type View } from "./chart";
import { add, cheapest, distance, distanceToSegment, heading, type Point, project } from "./geometry";
import type { Body, Link } from "./scene";

export type Target =
  { type: "star"; body: Body } | { type: "link"; link: Link } | { type: "node"; node: SchemaNode; nodes: SchemaNode[] };

/** What lies under the pointer. */
export function pick({ scene, selected }: Chart, { camera, unfolding }: View, pointer: Point): Target | undefined {
  const at = (point: Point) => project(camera, point);
  if (selected && unfolding) {
    const petal = cheapest(unfolding.petals, (petal) => distance(add(at(selected), petal.at), pointer), 8);
    if (petal) return { type: "node", node: petal.node, nodes: unfolding.nodes };
  }
  const body = cheapest(scene.bodies, (body) => distance(at(body), pointer) - starRadius(body, camera), 9);
  if (body) return { type: "star", body };
  const drawn = scene.links.filter(({ from }) => from.spacing * camera.k >= LINES_FROM);
  const link = cheapest(drawn, ({ from, to }) => distanceToSegment(pointer, [at(from), at(to)]), 5);
  return link && { type: "link", link };
}

/** The star that an arrow key leads to: the nearest, with stars off to the side counting as further. */
export function neighbour(bodies: Iterable<Body>, from: Body, angle: number): Body | undefined {
  return cheapest(bodies, (body) => {
    const ahead = Math.cos(heading(from, body) - angle);
    return body === from || ahead < 0.05 ? Infinity : distance(from, body) / ahead ** 1.5;
  });
}
