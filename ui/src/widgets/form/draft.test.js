import { describe, expect, test } from "vitest";
import { branchName, defaultOf, typeName } from "../schema/describe";
import { rootShape } from "../schema/shape";
import { ABSENT, blankDraft, draftText, switchTo } from "./draft";
import { readArguments } from "./useArguments";

const object = (properties, rest = {}) => ({ type: "object", properties, ...rest });
const property = (schema, rest) => rootShape(JSON.stringify(object({ p: schema }, rest))).properties[0].shape();

function read(schema, typed = null) {
  const text = JSON.stringify(schema);
  return readArguments(typed && { schema: text, ...typed }, text, rootShape(text));
}
const fromJson = (schema, text) => read(schema, { in: "json", text });
const fromForm = (schema, draft) => read(schema, { in: "form", draft });
const typedInto = (schema, value) =>
  fromForm(object({ p: schema }), { as: "object", declared: [{ key: "p", value }], others: [] });

const NODE = object(
  { name: { type: "string" }, kids: { type: "array", items: { $ref: "#" } } },
  { required: ["name"] },
);
const TAGGED = {
  type: "object",
  oneOf: [
    object({ k: { const: "a" }, x: { type: "string" } }, { required: ["k", "x"] }),
    object({ k: { const: "b" }, y: { type: "number" } }, { required: ["k"] }),
  ],
};

describe("shapes", () => {
  test("a reference is followed and keeps the default beside it", () => {
    const shape = property({ $ref: "#/$defs/C", default: "b" }, { $defs: { C: { enum: ["a", "b"] } } });
    expect(shape.choices.map(({ label }) => label)).toEqual(["a", "b"]);
    expect(defaultOf(shape)).toBe('"b"');
  });

  test.each([
    [{ anyOf: [{ type: "string" }, { type: "null" }] }, "string | null"],
    [{ type: ["integer", "null"] }, "integer | null"],
    [{ anyOf: [{ type: "string", enum: ["x", "y"] }, { type: "null" }] }, "enum | null"],
    [{ type: ["string", "number"] }, "string | number"],
    [{ type: "array", items: { type: "array", items: { type: "number" } } }, "number[][]"],
    [{ type: "array", prefixItems: [{ type: "string" }] }, "tuple"],
    [{ type: "array", items: [{ type: "string" }] }, "tuple"],
    [{ type: "object", additionalProperties: { type: "integer" } }, "map"],
    [{ $ref: "#flag" }, "boolean"],
    [{ $ref: "#/$defs/a~1b%20c" }, "string"],
    [true, "any"],
  ])("%j reads as %s", (schema, name) => {
    const $defs = { Flag: { $anchor: "flag", type: "boolean" }, "a/b c": { type: "string" } };
    expect(typeName(property(schema, { $defs }))).toBe(name);
  });

  test("titled constants show their titles and keep their values", () => {
    const { choices } = property({ oneOf: [{ const: 1, title: "Low" }, { const: "1" }] });
    expect(choices).toEqual([
      { json: "1", label: "Low" },
      { json: '"1"', label: '"1"' },
    ]);
  });

  test("allOf adds up properties and required names", () => {
    const parts = [
      object({ a: { type: "string" } }, { required: ["a"] }),
      object({ b: { type: "boolean" } }, { required: ["b"] }),
    ];
    expect(read({ allOf: parts }).json).toBe('{"a":"","b":false}');
  });

  test.each([
    [{ $ref: "#/$defs/Missing" }, "leads nowhere"],
    [{ $ref: "https://example.com/schema" }, "leads nowhere"],
    [{ $ref: "#/%" }, "not a valid URI"],
    [{ $ref: "#/properties/p" }, "circles"],
    [{ anyOf: [{ $ref: "#/properties/p" }, { $ref: "#/properties/p" }] }, "circles"],
  ])("%j falls back to JSON for that field", (schema, why) => {
    expect(property(schema)).toMatchObject({ kind: "json", why: expect.stringContaining(why) });
  });

  test("branches are named by their tags", () => {
    expect(rootShape(JSON.stringify(TAGGED)).branches.map(branchName)).toEqual(['k: "a"', 'k: "b"']);
  });
});

describe("an untouched form", () => {
  test("sends required values empty and leaves optional ones out", () => {
    const fields = { f: { type: "string" }, b: { type: "boolean" }, n: { type: "integer" }, list: { type: "array" } };
    expect(read(object(fields, { required: ["f", "b"] })).json).toBe('{"f":"","b":false}');
  });

  test("treats every default alike", () => {
    const fields = {
      a: { default: null },
      b: { type: "boolean", default: false },
      c: { type: "integer", default: 0 },
      d: { type: "string", default: "" },
    };
    expect(read(object(fields)).json).toBe("{}");
    expect(read(object(fields, { required: ["a", "b", "c", "d"] })).json).toBe('{"a":null,"b":false,"c":0,"d":""}');
  });

  test("ends, though a required property is recursive", () => {
    expect(read(object({ next: { $ref: "#" } }, { required: ["next"] })).json).toMatch(/^(\{"next":){1,5}\{\}\}+$/);
  });

  test("sends only the picked branch", () => {
    const value = blankDraft(rootShape(JSON.stringify(TAGGED)).branches[1]);
    expect(fromForm(TAGGED, { as: "branch", index: 1, value }).json).toBe('{"k":"b"}');
  });
});

describe("between JSON and the form", () => {
  test.each([
    [NODE, '{"name":"a","kids":[{"name":"b","kids":[{"name":""}]},{"name":"c","kids":[]}]}'],
    [object({ n: { type: "integer" }, x: { type: "number" } }), '{"n":9007199254740993,"x":1.10}'],
    [object({ a: { type: "string" }, b: { type: "string" }, c: { type: "string" } }), '{"a":null,"b":""}'],
    [object({ n: { type: "integer" } }), '{"n":"wrong type","__proto__":{"constructor":[1e400]}}'],
    [object({ s: { type: "string" } }), '{"s":"a\\r\\nb"}'],
    [object({ e: { type: "array", items: { enum: [1, 2] } } }), '{"e":[2,2,3]}'],
    [TAGGED, '{"k":"b","y":-0}'],
  ])("nothing is lost (%#)", (schema, json) => {
    const draft = JSON.parse(JSON.stringify(fromJson(schema, json).draft));
    expect(fromForm(schema, draft).json).toBe(json);
  });

  test("a value picks the branch with its tag", () => {
    expect(fromJson(TAGGED, '{"k":"b"}').draft.index).toBe(1);
  });

  test("a new description leaves the draft as it is, with what is set aside in it", () => {
    const described = (description) => object({ a: { type: "string", description } });
    const { draft } = fromJson(described('An "a"'), '{"a":"kept"}');
    expect(read(described("Better"), { in: "form", draft, schema: JSON.stringify(described('An "a"')) }).draft).toBe(
      draft,
    );
  });

  test("a draft outlives a change of its schema", () => {
    const { draft } = fromJson(object({ a: { type: "string" } }), '{"a":"kept"}');
    const changed = read(object({ b: { type: "string" }, a: { type: "string" } }), { in: "form", draft, schema: "{}" });
    expect(changed.draft.declared.map(({ value }) => value.text)).toEqual([undefined, "kept"]);
  });
});

describe("nothing is sent", () => {
  test.each([
    [fromJson(NODE, '{"a":2,}'), "line 1, column 8"],
    [fromJson(NODE, "[1]"), "JSON object"],
    [typedInto({ type: "number" }, { as: "number", text: "-" }), "p: Not a JSON number"],
    [typedInto({ type: "number" }, { as: "number", text: '1,"q":2' }), "p: Not a JSON number"],
    [typedInto({}, { as: "json", text: '["a"' }), "p: Close bracket expected"],
    [typedInto({ type: "array" }, { as: "array", items: [{ as: "number", text: "" }] }), "p[0]: Give it a value"],
    [
      typedInto(
        { type: "object" },
        { as: "object", declared: [], others: [{ key: "k", value: { as: "json", text: "" } }] },
      ),
      "p.k: Give it a value",
    ],
  ])("from faulty text (%#)", ({ json, problem }, expected) => {
    expect(json).toBeUndefined();
    expect(problem).toContain(expected);
  });
});

test("what was set aside outlasts a change of the schema", () => {
  const [text, number] = [{ type: "string" }, { type: "number" }];
  const branch = (index, as, text) => ({ as: "branch", index, value: { as, text } });
  const declared = [
    { key: "note", value: switchTo({ as: "string", text: "unsent" }, ABSENT) },
    { key: "size", value: switchTo(branch(0, "string", "large"), branch(1, "number", "7")) },
  ];
  const typed = { in: "form", draft: { as: "object", declared, others: [] }, schema: "{}" };
  const { json, draft } = read(object({ size: { anyOf: [number, text] }, added: text, note: text }), typed);
  expect(json).toBe('{"size":7}');
  const [size, , note] = draft.declared.map(({ value }) => value);
  expect([size.index, draftText(size.setAside[1]), draftText(note.setAside[0])]).toEqual([0, '"large"', '"unsent"']);
});
