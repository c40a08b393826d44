import { asString, stringifyJson } from "../../lib/json";
import { formatSample } from "./example";
import type { Shape } from "./shape";

/** A short name such as `string[]` or `integer | null`. */
export function typeName(shape: Shape): string {
  return shape.nullable ? `${bareName(shape, 0)} | null` : bareName(shape, 0);
}

function bareName(shape: Shape, depth: number): string {
  switch (shape.kind) {
    case "number":
      return shape.integer ? "integer" : "number";
    case "choice":
      return shape.boolean ? "boolean" : shape.choices.length === 1 ? "const" : "enum";
    case "object":
      return shape.properties.length === 0 && shape.values && shape.values().kind !== "json" ? "map" : "object";
    case "array": {
      if (shape.prefix.length > 0) return "tuple";
      const items = shape.items?.();
      return !items || depth > 2 || items.kind === "json" || items.kind === "union"
        ? "array"
        : `${bareName(items, depth + 1)}[]`;
    }
    case "union":
      return [...new Set(shape.branches.map((branch) => bareName(branch, depth + 1)))].join(" | ");
    case "json":
      return "any";
    default:
      return shape.kind;
  }
}

/** What tells one branch of a union from the others: its title, its constant, or its properties. */
export function branchName(shape: Shape): string {
  const title = asString(shape.keywords.get("title"));
  if (title) return title;
  if (shape.kind === "choice" && !shape.boolean) return shape.choices.map(({ label }) => label).join(" | ");
  if (shape.kind !== "object" || shape.properties.length === 0) return bareName(shape, 0);
  for (const property of shape.properties) {
    const tag = property.shape();
    if (tag.kind === "choice" && tag.choices.length === 1) return `${property.name}: ${tag.choices[0]?.json}`;
  }
  const required = shape.properties.filter((property) => property.required);
  return `{ ${(required.length > 0 ? required : shape.properties).map(({ name }) => name).join(", ")} }`;
}

export const descriptionOf = (shape: Shape) => asString(shape.keywords.get("description"));

export function defaultOf(shape: Shape): string | undefined {
  const value = shape.keywords.get("default");
  return value === undefined ? undefined : stringifyJson(value);
}

const CONSTRAINTS = Object.entries({
  format: "format",
  minimum: "≥",
  exclusiveMinimum: ">",
  maximum: "≤",
  exclusiveMaximum: "<",
  multipleOf: "multiple of",
  minLength: "length ≥",
  maxLength: "length ≤",
  pattern: "matches",
  minItems: "items ≥",
  maxItems: "items ≤",
});
const FLAGS = Object.entries({ uniqueItems: "unique items", deprecated: "deprecated" });

export function constraintsOf(shape: Shape): string[] {
  const { keywords } = shape;
  const sample = shape.kind === "string" ? formatSample(shape) : undefined;
  return [
    ...CONSTRAINTS.flatMap(([keyword, words]) => {
      const value = keywords.get(keyword);
      if (value === undefined) return [];
      const text = asString(value) ?? stringifyJson(value);
      // Zod gives every integer these bounds, and every format a page of pattern.
      if (text.endsWith(String(Number.MAX_SAFE_INTEGER)) || (keyword === "pattern" && sample)) return [];
      return keyword === "format" && sample ? `${text}, such as ${sample}` : `${words} ${text}`;
    }),
    ...FLAGS.flatMap(([keyword, words]) => (keywords.get(keyword) === true ? words : [])),
  ];
}
