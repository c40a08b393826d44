import { clamp } from "../../lib/lists";

export const ROW_HEIGHT = 22;
export const HEADER_HEIGHT = 20;

/** Browsers cap an element's height (near 33 million pixels, less when zoomed), so a longer list scrolls to scale. */
const MAX_SPACER = 4_000_000;

/** A position is the distance from the first row to the top of the view, as if the list had its full height. */
export function scrollScale(count: number, height: number) {
  const spacer = Math.min(count * ROW_HEIGHT, MAX_SPACER);
  const lastPosition = Math.max(0, count * ROW_HEIGHT - height);
  const ratio = spacer > height ? lastPosition / (spacer - height) : 1;
  return {
    spacer,
    lastPosition,
    isScaled: ratio > 1,
    toScrollTop: (position: number) => position / ratio,
    // Within a pixel of the end is the end, since `scrollTop` is rounded.
    toPosition: (scrollTop: number) =>
      scrollTop >= spacer - height - 1 ? lastPosition : Math.max(0, scrollTop * ratio),
  };
}

/** The nearest position at which a row is in full view. */
export const positionShowing = (offset: number, position: number, height: number) =>
  clamp(position, (offset + 1) * ROW_HEIGHT - height, offset * ROW_HEIGHT);

const BLOCK = 40;

/** The rows to ask for. It moves in blocks and has a margin, so that most scrolling needs no new page. */
export function pageAt(position: number | "end", height: number): { offset: number | null; limit: number } {
  const visible = Math.ceil(height / ROW_HEIGHT) + 1;
  if (position === "end") return { offset: null, limit: visible + BLOCK };
  return { offset: Math.max(0, Math.floor(position / ROW_HEIGHT / BLOCK) - 1) * BLOCK, limit: visible + 3 * BLOCK };
}
