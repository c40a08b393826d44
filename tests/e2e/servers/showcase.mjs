// A stdio server with a tool for each kind of form and each kind of result.
// The form tools answer with the bytes of their own request, so that a test sees what went over the wire.
import { readFileSync } from "node:fs";
import { greeting, serve, text } from "../../fixtures/raw-stdio.mjs";

const object = (properties, rest) => ({ type: "object", properties, ...rest });
const list = (items) => ({ type: "array", items });
const nullable = (schema) => ({ anyOf: [schema, { type: "null" }], default: null });
const [string, integer, number, boolean] = ["string", "integer", "number", "boolean"].map((type) => ({ type }));

const DEFAULTS = {
  off: { ...boolean, default: false },
  zero: { ...integer, default: 0 },
  blank: { ...string, default: "" },
};

const forms = {
  scalars: object(
    { f: string, b: boolean, n: integer, x: number, s: nullable(string), any: {} },
    { required: ["f", "b"] },
  ),
  choices: object(
    {
      c: { $ref: "#/$defs/C", default: "b" },
      e: nullable({ type: "string", enum: ["x", "y"] }),
      many: list({ enum: [1, 2] }),
      level: {
        oneOf: [
          { const: 1, title: "Low" },
          { const: 2, title: "High" },
        ],
      },
    },
    { $defs: { C: { enum: ["a", "b"] } } },
  ),
  nested: object(
    {
      tree: { $ref: "#/$defs/Node" },
      grid: list(list(number)),
      pair: { type: "array", prefixItems: [string, integer] },
      counts: { type: "object", additionalProperties: integer },
    },
    { required: ["tree"], $defs: { Node: object({ name: string, kids: list({ $ref: "#/$defs/Node" }) }) } },
  ),
  defaults: object({ none: nullable(string), ...DEFAULTS }),
  required_defaults: object({ none: nullable(string), ...DEFAULTS }, { required: ["none", ...Object.keys(DEFAULTS)] }),
  references: object(
    {
      p: { $ref: "#/$defs/P" },
      rows: list(object({ id: integer, tags: list(string) })),
      grid: list(list(number)),
      words: list(string),
    },
    { $defs: { P: object({ q: string }) } },
  ),
  dangling: object({ lost: { $ref: "#/$defs/Missing" }, kept: string }),
  checked: object(
    {
      day: { type: "string", format: "date" },
      size: { type: "integer", minimum: 3, maximum: 9, description: "How many" },
      colour: { enum: ["red", "blue"] },
    },
    { required: ["day", "size"] },
  ),
  union: {
    type: "object",
    oneOf: [
      object({ k: { const: "a" }, x: string }, { required: ["k"] }),
      object({ k: { const: "b" }, y: string }, { required: ["k"] }),
    ],
  },
};

const MARKDOWN = `# Report

<script>document.title = "ran"</script>

[Docs](http://127.0.0.1:9/docs), [trap](javascript:alert(1)), ![tracker](http://127.0.0.1:9/pixel.png)

| a | b |
|---|---|
| 1 | 2 |`;
const icon = readFileSync(new URL("../../../icons/32x32.png", import.meta.url), "base64");
const SILENT_WAV = "UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQIAAACAgA==";

const results = {
  markdown: text(MARKDOWN),
  media: {
    content: [
      { type: "image", mimeType: "image/png", data: icon },
      { type: "audio", mimeType: "audio/wav", data: SILENT_WAV },
      { type: "resource_link", uri: "file:///notes.txt", name: "Notes" },
    ],
    structuredContent: { width: 32 },
  },
};

const tools = [
  ...Object.entries(forms).map(([name, inputSchema]) => ({ name, inputSchema })),
  ...Object.keys(results).map((name) => ({ name, inputSchema: object({}) })),
];

serve({
  initialize: () => greeting("showcase", { tools: {} }),
  "tools/list": () => ({ tools }),
  "tools/call": ({ params }, line) => results[params.name] ?? text(`got ${line}`),
});
