// What the sky shows at one time, and the measures that its painters share.

import type { ServerId } from "../../generated/api";
import { clamp } from "../../lib/lists";
import type { Answer } from "./answer";
import type { Lens } from "./lenses";
import type { Box, Camera, Size } from "./paint/geometry";
import type { Palette } from "./paint/palette";
import type { Body, Scene } from "./scene";
import type { Unfolding } from "./unfolding";

export type Mode = "server" | "meaning" | "flow";

export type Chart = {
  scene: Scene;
  palette: Palette;
  mode: Mode;
  selected: Body | undefined;
  /** The server whose constellation is brought forward. */
  forward: ServerId | undefined;
  /** The stars that a search has found, in its order. */
  found: Body[] | undefined;
  /** The stars that a search, a path or a lens picks out; the rest fade. */
  highlighted: Set<Body> | undefined;
  answer: Answer | undefined;
  lens: Lens | undefined;
  /** Calls in the order in which they were made. */
  path: { body: Body; failed: boolean }[];
  /** The numbers over stars: ranks, or steps of the path. */
  badges: Map<Body, string>;
};

export type View = {
  camera: Camera;
  size: Size;
  unfolding: Unfolding | undefined;
  /** What lies over the canvas, and would hide a label. */
  covered: Box[];
};

/** The bands at the top and bottom that the toolbar and the legend cover. */
export const INSET = { top: 44, bottom: 52 };
/** In pixels between neighbours: lines appear at the first, and names take over from regions at the second. */
export const LINES_FROM = 11;
export const NAMES_FROM = 24;
/** A sky of no more stars than this is named and ringed at any distance. */
export const FEW_STARS = 220;
/** How far above its star's edge a badge stands. */
export const BADGE_LIFT = 14;

export function starRadius({ weight, spacing }: Body, { k }: Camera): number {
  return (1.7 + 4 * weight ** 2) * clamp((spacing * k) / 52, 0.09, 2.2) ** 0.55;
}

/** Whether stars at this spacing are seen one by one, and not as a crowd. */
export const isClose = ({ scene }: Chart, { spacing }: { spacing: number }, { k }: Camera) =>
  scene.bodies.length <= FEW_STARS || spacing * k >= NAMES_FROM;

/** From 0 to 1. Whatever is not in question fades. */
export function strength({ selected, highlighted, forward }: Chart, { unfolding }: View, body: Body): number {
  if (body === selected) return 1;
  if (highlighted && !highlighted.has(body)) return 0.2;
  if (forward && body.server !== forward) return 0.25;
  return unfolding ? (highlighted ? 0.7 : 0.38) : 1;
}

export function starColor({ lens, palette }: Chart, body: Body): string {
  return lens ? palette[lens.marks.get(body)?.category.tone ?? "label"] : body.color;
}
