import { expect, test } from "vitest";
import { stretchOf, withStretch } from "./stretch";

test("a stretch replaces the one before, and leaves the other terms", () => {
  const filter = withStretch("is:error time:>2s name:a", { from: 1.2345, to: 3.0001 });
  expect(filter).toBe("is:error name:a time:>=1.234s time:<=3.001s");
  expect(stretchOf(filter)).toEqual({ from: 1.234, to: 3.001 });
  expect(withStretch(filter, null)).toBe("is:error name:a");
});

test("typed terms are a stretch too, unless they are negated", () => {
  expect(stretchOf("time:>2min")).toEqual({ from: 120, to: Number.POSITIVE_INFINITY });
  expect(stretchOf("time:<500")).toEqual({ from: 0, to: 0.5 });
  expect(stretchOf("-time:<500 uptime:>3")).toBeNull();
});
