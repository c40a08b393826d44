// A request in the sky: a point among the tools that are most like it.

import type { Found } from "../../state/search";
import { itemId } from "../../state/selection";
import { cheapest, distance, type Point, step } from "./paint/geometry";
import type { Body, Scene } from "./scene";

export type Answer = {
  request: string;
  at: Point;
  /** The best first. */
  tools: { body: Body; rank: number; score: number; isCloseCall: boolean }[];
};

export function answerIn(scene: Scene, { asked, nearest }: Found): Answer | undefined {
  const tools = nearest.flatMap(({ item, score, isCloseCall }, place) => {
    const body = scene.byId.get(itemId(item));
    return body ? [{ body, rank: place + 1, score, isCloseCall }] : [];
  });
  const best = tools[0]?.body;
  if (!asked || !best) return undefined;

  // The plane holds too little of the model's space for a true place, so the point stands where its tools pull it.
  const pull = ({ score }: { score: number }) => score ** 6;
  const mean = (axis: "x" | "y") =>
    tools.reduce((sum, tool) => sum + pull(tool) * tool.body[axis], 0) /
    tools.reduce((sum, tool) => sum + pull(tool), 0);
  const centre = { x: mean("x"), y: mean("y") };
  const room = best.spacing * 1.1;
  const near = scene.bodies.filter((body) => distance(body, centre) < room * 4);
  const sites = Array.from({ length: 80 }, (_, at) => step(centre, at * 2.4, room * Math.sqrt(at / 20)));
  const crowding = (site: Point) => near.reduce((sum, body) => sum + Math.max(0, room - distance(body, site)), 0);
  const at = cheapest(sites, (site) => distance(site, centre) + 0.3 * distance(site, best) + 4 * crowding(site));
  return { request: asked.request, at: at ?? centre, tools };
}
