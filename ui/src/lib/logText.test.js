import { expect, test } from "vitest";
import { withoutColours, withoutGutter } from "./logText";

test("an entry loses the gutter under its timestamp, and keeps its own indentation", () => {
  const entry = ["  before", "[00:33:58] Error", "           Traceback", "             File", "  other"];
  expect(withoutGutter(entry.join("\n")).split("\n")).toEqual(["  before", entry[1], "Traceback", "  File", "  other"]);
});

test("colours go, and other control codes stay to be shown", () => {
  expect(withoutColours("\x1b[1;31mred\x1b[0m\x1b[2J")).toBe("red\x1b[2J");
});
