import { expect, test } from "vitest";
import { parseJson } from "../../lib/json";
import { rootShape } from "../schema/shape";
import { blankDraft, draftOf, draftText } from "./draft";
import { withExample } from "./fill";

const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });
const shapeOf = (schema) => rootShape(JSON.stringify(schema));
const [TEXT, WHOLE] = [{ type: "string" }, { type: "integer" }];

test.each([
  ["digits", object({ n: WHOLE, s: TEXT }), '{"n":9007199254740993,"s":""}', '{"n":9007199254740993,"s":"example"}'],
  ["half an object", object({ o: object({ a: TEXT, b: WHOLE }) }), '{"o":{"a":"mine"}}', '{"o":{"a":"mine","b":1}}'],
  [
    "half an item",
    object({ l: { items: object({ a: TEXT, b: WHOLE }) } }),
    '{"l":[{"b":7}]}',
    '{"l":[{"a":"example","b":7}]}',
  ],
  ["a value of the wrong type", object({ n: WHOLE, s: TEXT }), '{"n":"seven"}', '{"n":"seven","s":"example"}'],
  ["an unknown key", object({ s: TEXT }), '{"x":[1.10]}', '{"s":"example","x":[1.10]}'],
  ["chosen empties", object({ s: TEXT, l: { items: TEXT }, n: WHOLE }, []), '{"s":"","l":[]}', '{"s":"","l":[],"n":1}'],
  [
    "the chosen branch",
    object({ u: { oneOf: [TEXT, object({ a: TEXT, b: WHOLE })] } }),
    '{"u":{"b":7}}',
    '{"u":{"a":"example","b":7}}',
  ],
])("an example keeps %s", (_, schema, typed, filled) => {
  const shape = shapeOf(schema);
  expect(draftText(withExample(draftOf(parseJson(typed).value, shape), shape))).toBe(filled);
});

test("a bad value deep inside stays, and so do its neighbours", () => {
  const shape = shapeOf(object({ o: object({ note: TEXT, n: WHOLE, blank: TEXT }) }));
  const draft = blankDraft(shape);
  const [note, n] = draft.declared[0].value.declared;
  [note.value.text, n.value.text] = ["a long thought", "12x"];
  expect(draftText(withExample(draft, shape))).toBe('{"o":{"note":"a long thought","n":12x,"blank":"example"}}');
});

test("the second press adds the optional values, and a recursive schema stops growing", () => {
  const shape = shapeOf(object({ s: TEXT, kids: { items: { $ref: "#" } } }, ["s"]));
  const presses = [blankDraft(shape)];
  while (presses.length < 5) presses.push(withExample(presses.at(-1), shape));
  const [, first, second, , fourth] = presses.map(draftText);
  expect(first).toBe('{"s":"example"}');
  expect(second).toContain('"kids":[{');
  expect(fourth).toBe(second);
});
