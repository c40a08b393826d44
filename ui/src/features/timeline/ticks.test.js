import { expect, test } from "vitest";
import { placeTicks, ticksBetween } from "./ticks";

test.each([
  [7.9, 12.2, 3, ["8 s", "10 s", "12 s"]],
  [0, 0.05, 3, ["0.00 s", "0.02 s", "0.04 s"]],
  [0, 700, 3, ["0 min", "5 min", "10 min"]],
  [0, 0, 3, ["0.000 s"]],
])("the axis from %d to %d s has round ticks", (from, to, most, labels) => {
  expect(ticksBetween(from, to, most).map(({ label }) => label)).toEqual(labels);
});

test.each([
  [300, ["100.00 s", "100.02 s", "100.04 s"]],
  [130, ["100.00 s", "100.04 s"]],
  [60, ["100.00 s"]],
  [40, []],
])("an axis of %d px has only the labels that stand apart", (width, labels) => {
  expect(placeTicks(100, 100.05, 3, width).map(({ label }) => label)).toEqual(labels);
});
