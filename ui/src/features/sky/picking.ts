import type { SchemaNode } from "../../generated/api";
import { type Chart, starRadius, type View } from "./chart";
import { course, isDrawn } from "./lines";
import { add, cheapest, distance, distanceToLine, heading, type Point, project } from "./paint/geometry";
import type { Body, Link } from "./scene";

export type Target =
  { type: "star"; body: Body } | { type: "link"; link: Link } | { type: "node"; node: SchemaNode; nodes: SchemaNode[] };

/** What lies under the pointer. */
export function pick(chart: Chart, { camera, unfolding }: View, pointer: Point): Target | undefined {
  const { scene, selected } = chart;
  const at = (point: Point) => project(camera, point);
  if (selected && unfolding) {
    const petal = cheapest(unfolding.petals, (petal) => distance(add(at(selected), petal.at), pointer), 8);
    if (petal) return { type: "node", node: petal.node, nodes: unfolding.nodes };
  }
  const body = cheapest(scene.bodies, (body) => distance(at(body), pointer) - starRadius(body, camera), 9);
  if (body) return { type: "star", body };
  const drawn = scene.links.filter((link) => isDrawn(chart, link, camera));
  const link = cheapest(drawn, (link) => distanceToLine(pointer, course(chart, link, camera)), 5);
  return link && { type: "link", link };
}

/** The next of a search's stars in its own order, which reaches them all wherever they stand. */
export function inTurn(found: Body[], from: Body | undefined, by: number): Body | undefined {
  const place = from ? found.indexOf(from) : -1;
  return found.at(place < 0 ? 0 : (place + by) % found.length);
}

/** The star that an arrow key leads to: the nearest, with stars off to the side counting as further. */
export function neighbour(bodies: Iterable<Body>, from: Body, angle: number): Body | undefined {
  return cheapest(bodies, (body) => {
    const ahead = Math.cos(heading(from, body) - angle);
    return body === from || ahead < 0.05 ? Infinity : distance(from, body) / ahead ** 1.5;
  });
}
