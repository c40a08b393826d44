import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { paced } from "./pacing";

beforeEach(() => vi.useFakeTimers({ now: 0 }));
afterEach(() => vi.useRealTimers());

/** Changes the timeline every 10 ms for 1.2 seconds. Gives the times at which it was announced, then and later. */
function flood() {
  const times = [];
  const change = paced((topics) => topics.includes("timeline") && times.push(Date.now()));
  for (let step = 0; step < 120; step++) {
    change(["timeline"]);
    vi.advanceTimersByTime(10);
  }
  return { times, change };
}

test("a flood is announced ever more rarely, and its last change is not lost", () => {
  const { times, change } = flood();
  vi.advanceTimersByTime(1800);
  change(["timeline"]);
  expect(times).toEqual([0, 100, 300, 700, 1100, 1500, 3000]);
});

test("a call that ends brings the timeline up to date", () => {
  const { times, change } = flood();
  change(["calls"]);
  vi.advanceTimersByTime(1000);
  expect(times.slice(-2)).toEqual([1100, 1230]);
});
