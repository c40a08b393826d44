import { expect, test } from "vitest";
import { HeightFollower } from "./resize";

/** Lets an app ask forty times, each time for `ask(the height it has, the round)`. */
function play(ask, { pauses = false } = {}) {
  const sizer = new HeightFollower();
  const heights = [300];
  for (let round = 0; round < 40; round++) {
    if (pauses) sizer.rest();
    heights.push(sizer.next(ask(heights.at(-1), round), heights.at(-1), 720));
  }
  return { isLooping: sizer.isLooping, last: heights.slice(-2) };
}

test("a page of 100vh and a margin stops at the limit", () => {
  expect(play((height) => height + 16)).toEqual({ isLooping: true, last: [720, 720] });
});

test("a page that flips between two heights keeps the greater", () => {
  expect(play((height) => (height === 300 ? 320 : 300))).toEqual({ isLooping: true, last: [320, 320] });
});

test("an animation, a tall page and a section folded by hand are no loops", () => {
  expect(play((_, round) => 316 + 16 * round).isLooping).toBe(false);
  expect(play(() => 2000).isLooping).toBe(false);
  expect(play((height) => (height === 300 ? 320 : 300), { pauses: true }).isLooping).toBe(false);
});
