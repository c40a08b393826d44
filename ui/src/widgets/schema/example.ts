import { asArray, asString, type Json, JsonNumber, type JsonObject, parseJson } from "../../lib/json";
import { ANY, type Shape, type ShapeOf } from "./shape";

// Addresses are from the ranges that are reserved for examples.
const FORMATS: Record<string, string> = {
  "date-time": "2025-01-31T09:30:00Z",
  "partial-date-time": "2025-01-31T09:30:00",
  date: "2025-01-31",
  time: "09:30:00Z",
  duration: "PT1H30M",
  email: "someone@example.com",
  hostname: "example.com",
  ipv4: "192.0.2.1",
  ipv6: "2001:db8::1",
  uri: "https://example.com/",
  url: "https://example.com/",
  "uri-reference": "/path",
  uuid: "3f2b8c1e-7a4d-4e6b-9c5f-0d1e2a3b4c5d",
  uuid4: "3f2b8c1e-7a4d-4e6b-9c5f-0d1e2a3b4c5d",
  "json-pointer": "/key",
  regex: "^a+$",
  base64: "ZXhhbXBsZQ==",
  byte: "ZXhhbXBsZQ==",
};

/** What a string of this shape's format looks like. */
export function formatSample({ keywords }: Shape): string | undefined {
  const format = asString(keywords.get("format") ?? keywords.get("contentEncoding")) ?? "";
  return Object.hasOwn(FORMATS, format) ? FORMATS[format] : undefined;
}

// A schema can be recursive or ask for a million items, so an example is bounded.
const MAX_DEPTH = 8;
const MAX_OPTIONAL_DEPTH = 2;
const MAX_VALUES = 500;
const MAX_LENGTH = 1000;

/** A value that fits the shape, short of its `pattern`. Optional properties are left out unless `full`. */
export function exampleOf(root: Shape, full = false, startDepth = 0): Json {
  let values = 0;
  const make = (shape: Shape, depth: number): Json => {
    const given = asArray(shape.keywords.get("examples"))?.[0] ?? shape.keywords.get("example");
    const known = given ?? shape.keywords.get("default") ?? null;
    if (known !== null) return known;
    if (depth > MAX_DEPTH || ++values > MAX_VALUES) return null;
    switch (shape.kind) {
      case "string":
        return exampleText(shape);
      case "number":
        return exampleNumber(shape);
      case "choice":
        return parseJson(shape.choices.find(({ json }) => json !== "null")?.json ?? "null").value ?? null;
      case "union":
        return make(shape.branches[0] ?? ANY, depth + 1);
      case "array":
        return list(shape, depth);
      case "object":
        return object(shape, depth);
      default:
        return "example";
    }
  };
  const list = (shape: ShapeOf<"array">, depth: number): Json[] => {
    const least = bound(shape, "minItems") ?? (depth > MAX_OPTIONAL_DEPTH || shape.prefix.length > 0 ? 0 : 1);
    const more = Math.min(least, bound(shape, "maxItems") ?? MAX_VALUES, MAX_VALUES) - shape.prefix.length;
    const rest = shape.items && more > 0 ? Array(more).fill(shape.items) : [];
    return [...shape.prefix, ...rest].map((item) => make(item(), depth + 1));
  };
  const object = (shape: ShapeOf<"object">, depth: number): JsonObject => {
    const members: JsonObject = new Map();
    for (const { name, required, shape: lazy } of shape.properties) {
      if (required || isTag(lazy()) || (full && depth <= MAX_OPTIONAL_DEPTH))
        members.set(name, make(lazy(), depth + 1));
    }
    if (shape.properties.length === 0 && shape.values && depth > 0 && depth <= MAX_OPTIONAL_DEPTH)
      members.set("key", make(shape.values(), depth + 1));
    return members;
  };
  return make(root, startDepth);
}

/** A constant that tells a union's branches apart. Pydantic leaves it optional, and then cannot do without it. */
export const isTag = (shape: Shape) => shape.kind === "choice" && shape.choices.length === 1 && !shape.nullable;

function bound({ keywords }: Shape, keyword: string): number | undefined {
  const value = keywords.get(keyword);
  return value instanceof JsonNumber ? Number(value.text) : undefined;
}

function exampleText(shape: Shape): string {
  const padded = "example".padEnd(Math.min(bound(shape, "minLength") ?? 0, MAX_LENGTH), "x");
  return formatSample(shape) ?? padded.slice(0, bound(shape, "maxLength"));
}

function exampleNumber(shape: ShapeOf<"number">): JsonNumber {
  const [least = -Infinity, most = Infinity] = [bound(shape, "minimum"), bound(shape, "maximum")];
  const [above = -Infinity, below = Infinity] = [bound(shape, "exclusiveMinimum"), bound(shape, "exclusiveMaximum")];
  const step = bound(shape, "multipleOf") ?? 1;
  const [low, high] = [Math.max(least, above), Math.min(most, below)];
  const near = [
    1,
    Math.ceil(low / step),
    Math.floor(low / step) + 1,
    Math.floor(high / step),
    Math.ceil(high / step) - 1,
  ];
  const fits = (value: number) =>
    Number.isFinite(value) && value >= least && value <= most && value > above && value < below;
  return new JsonNumber(String([...near.map((count) => count * step), (low + high) / 2].find(fits) ?? 1));
}
