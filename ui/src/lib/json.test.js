import { expect, test } from "vitest";
import { compactJson, describeProblem, indentJson, parseJson, stringifyJson } from "./json";

test.each([
  "[9007199254740993,123456789012345678901234567890,1.10,-0,1e400]",
  '{"b":1,"2":2,"1":3}',
  '{"__proto__":{"a":1},"constructor":null}',
])("%s survives parsing, indenting and writing", (text) => {
  expect(stringifyJson(parseJson(indentJson(text)).value)).toBe(text);
});

test("a syntax error names its place", () => {
  expect(describeProblem(parseJson('{\n  "a":2,}').problem)).toBe("Property name expected at line 2, column 9");
});

test.each(["", "01", "{} x", "// note\n1", "[1,]", "'a'"])("%j is refused", (text) => {
  expect(parseJson(text).problem).toBeDefined();
});

test.each([200, 100_000])("%i levels of nesting are refused by name", (depth) => {
  expect(parseJson("[".repeat(depth) + "]".repeat(depth)).problem.message).toContain("128 levels");
});

test("compacting keeps escapes, repeated keys and the spaces in strings", () => {
  expect(compactJson(' {\n "a": "\\u0041 b",\r\n "a": 1.10 }\n')).toBe('{"a":"\\u0041 b","a":1.10}');
});
