import { textWidth } from "./paint/canvas";
import { around, type Box, distance, distanceToBox, mix, type Point, segments } from "./paint/geometry";
import type { Font } from "./paint/painter";

export type Label = { text: string; font: Font; box: Box };

const CELL = 3;
const LONGEST = 34;
const [FREE, CROSSED, TAKEN] = [0, 1, 2];
/** Right, left, below, above, then the corners. */
export const RIGHT_FIRST = [0, 4, 2, 6, 1, 7, 3, 5].map((eighth) => (eighth * Math.PI) / 4);
export const LEFT_FIRST = RIGHT_FIRST.map((angle) => Math.PI - angle);

export const ALL_AROUND = [...RIGHT_FIRST, ...RIGHT_FIRST.map((angle) => angle + Math.PI / 8)];

/** A name, and perhaps a remark to follow it. */
type Words = (string | undefined)[];

/** A name as a label: one line, of bounded length, without the characters that XML forbids. */
export function labelText(name: string): string {
  const letters = [...name.slice(0, 200).replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}\uFFFE\uFFFF]/gu, "\uFFFD")];
  if (letters.length <= LONGEST) return letters.join("");
  return `${letters.slice(0, LONGEST - 11).join("")}…${letters.slice(-10).join("")}`;
}

export const labelStart = ({ box }: Label): Point => ({ x: box.x, y: box.y + box.height / 2 });

const centred = ({ x, y }: Point, width: number, height: number): Box => ({
  x: x - width / 2,
  y: y - height / 2,
  width,
  height,
});

const along = (line: readonly Point[]) =>
  segments(line).flatMap(([from, to]) => {
    const steps = Math.ceil(Math.min(400, distance(from, to) / CELL));
    return Array.from({ length: steps }, (_, at) => mix(from, to, at / steps));
  });

/** Hands out room for labels: never over another label or a star, and over a line only if it must. */
export class LabelRoom {
  readonly #cells: Uint8Array;
  readonly #columns: number;

  constructor(private readonly bounds: Box) {
    this.#columns = Math.ceil(bounds.width / CELL) + 1;
    this.#cells = new Uint8Array(this.#columns * (Math.ceil(bounds.height / CELL) + 1));
  }

  take(box: Box) {
    this.#visit(box, (cell) => {
      this.#cells[cell] = TAKEN;
    });
  }

  cross(line: readonly Point[]) {
    for (const point of along(line)) this.crowd(around(point, 0));
  }

  /** A line that no label may lie on. */
  bar(line: readonly Point[]) {
    for (const point of along(line)) this.take(around(point, 0));
  }

  /** Labels go here only for want of a better place. */
  crowd(box: Box) {
    this.#visit(box, (cell) => {
      this.#cells[cell] ||= CROSSED;
    });
  }

  /**
   * Sets a label `gap` away from a point, on the clearest side. Earlier sides are preferred. It keeps clear
   * of `rivals`, or it would seem to be theirs.
   */
  beside(words: Words, font: Font, at: Point, gap: number, sides = RIGHT_FIRST, rivals: Point[] = []) {
    return this.atBest(words, font, (width, height) =>
      sides
        .map((angle) => {
          const [across, down] = [Math.cos(angle), Math.sin(angle)];
          const shift = (lean: number, size: number) => (Math.abs(lean) < 0.35 ? 0 : (Math.sign(lean) * size) / 2);
          return { x: at.x + across * gap + shift(across, width), y: at.y + down * gap + shift(down, height) };
        })
        .filter((centre) => rivals.every((rival) => distanceToBox(rival, centred(centre, width, height)) > 7)),
    );
  }

  /** Sets a label at the clearest of some centres, which may depend on its size. */
  atBest(words: Words, font: Font, centres: (width: number, height: number) => Point[]): Label | undefined {
    const text = words.flatMap((part) => (part ? labelText(part) : [])).join(" · ");
    const [width, height] = [textWidth(text, font), font.size + 2];
    let best: Box | undefined;
    let lowest = Infinity;
    for (const [rank, centre] of centres(width, height).entries()) {
      if (rank >= lowest) break;
      const box = centred(centre, width, height);
      const cost = rank + this.#clutter(box);
      if (cost < lowest) [best, lowest] = [box, cost];
    }
    if (!best) return undefined;
    this.take({ x: best.x - 4, y: best.y, width: width + 8, height: height - 1 });
    return { text, font, box: best };
  }

  #clutter(box: Box): number {
    const { x, y, width, height } = this.bounds;
    if (box.x < x || box.y < y || box.x + box.width > x + width || box.y + box.height > y + height) return Infinity;
    let clutter = 0;
    this.#visit(box, (cell) => {
      if (this.#cells[cell] !== FREE) clutter += this.#cells[cell] === TAKEN ? Infinity : 1;
    });
    return clutter;
  }

  #visit(box: Box, visit: (cell: number) => void) {
    const { x, y, width, height } = this.bounds;
    const [left, right] = [Math.max(0, box.x - x), Math.min(width, box.x - x + box.width)];
    const [top, bottom] = [Math.max(0, box.y - y), Math.min(height, box.y - y + box.height)];
    for (let row = Math.floor(top / CELL); row <= bottom / CELL; row++) {
      for (let column = Math.floor(left / CELL); column <= right / CELL; column++) visit(row * this.#columns + column);
    }
  }
}
