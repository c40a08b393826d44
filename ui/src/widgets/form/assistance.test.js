import { describe, expect, test } from "vitest";
import { stringifyJson } from "../../lib/json";
import { exampleOf } from "../schema/example";
import { rootShape } from "../schema/shape";
import { marksOf, suggest } from "./completion";

const object = (properties, rest = {}) => ({ type: "object", properties, ...rest });
const shapeOf = (schema) => rootShape(JSON.stringify(schema));

const branch = (k, name) => object({ k: { const: k }, [name]: { type: "boolean" } });
const SHAPE = shapeOf(
  object({
    colour: { anyOf: [{ enum: ["red", "blue"] }, { type: "null" }] },
    kids: { type: "array", items: { $ref: "#" } },
    pet: { oneOf: [branch("a", "x"), branch("b", "y")] },
  }),
);

describe("completion, with | for the cursor", () => {
  function at(marked) {
    const text = marked.replace("|", "");
    const { from, to, options } = suggest(SHAPE, text, marked.indexOf("|"));
    return {
      labels: options.map(({ label }) => label),
      with: (option) => text.slice(0, from) + option + text.slice(to),
    };
  }

  test.each([
    ["{|}", ['"colour"', '"kids"', '"pet"']],
    ['{"pet": {}, "|', ['"colour"', '"kids"']],
    ['{"kids": [{"kids": [{"colour": |}]}]}', ['"red"', '"blue"', "null"]],
    ['{"pet": {"k": "b", |}}', ['"y"']],
    ['{"pet": {"k": "|"}}', ['"a"', '"b"']],
    ['{"pet": {"k": "a", "x": t|}}', ["false", "true"]],
    ['{"unknown": {|}}', []],
  ])("%s", (marked, labels) => expect(at(marked).labels).toEqual(labels));

  test.each([
    ['{"co|}', '{"colour"}'],
    ['{"co|lo": 1}', '{"colour": 1}'],
    ["{co|}", '{"colour"}'],
  ])("replaces the token in %s", (marked, text) => expect(at(marked).with('"colour"')).toBe(text));

  test("a missing property is marked at its object", () => {
    const marks = marksOf('{"a": [{"b": 10}]}', [
      { path: ["a", 0, "b"], message: "Too big" },
      { path: ["a", 0, "c"], message: "Required" },
    ]);
    expect(marks).toEqual([
      { from: 13, to: 15, message: "Too big" },
      { from: 7, to: 8, message: "c: Required" },
    ]);
  });
});

describe("examples", () => {
  const example = (p) => stringifyJson(exampleOf(shapeOf(object({ p }, { required: ["p"] }))).get("p"));

  test.each([
    [{ type: "string", examples: ["Oslo"], default: "Rome" }, '"Oslo"'],
    [{ type: "string", maxLength: 2 }, '"ex"'],
    [{ type: "string", format: "constructor" }, '"example"'],
    [{ type: "integer", exclusiveMinimum: 10, multipleOf: 5 }, "15"],
    [{ type: "integer", maximum: -3 }, "-3"],
    [{ type: "number", exclusiveMinimum: 0, exclusiveMaximum: 1 }, "0.5"],
    [{ anyOf: [{ type: "null" }, { type: "boolean" }], default: null }, "false"],
    [{ type: "array", items: { type: "integer" }, minItems: 2 }, "[1,1]"],
    [{ oneOf: [branch("a", "x"), branch("b", "y")] }, '{"k":"a"}'],
  ])("%j gives %s", (schema, json) => expect(example(schema)).toBe(json));

  test("a schema without end gives one of bounded size", () => {
    expect(example({ type: "array", minItems: 1e9, items: { $ref: "#" } }).length).toBeLessThan(50_000);
  });
});
