import { asArray, asObject, asString, type Json, type JsonObject, parseJson, stringifyJson } from "../../lib/json";
import { merge, Resolver, Unsupported } from "./resolve";

/** Shapes below an object or an array are worked out on demand, which is what lets a schema be recursive. */
export type LazyShape = () => Shape;
export type Property = { name: string; required: boolean; shape: LazyShape };
export type Choice = { json: string; label: string };

type Variant =
  | { kind: "string" }
  | { kind: "number"; integer: boolean }
  | { kind: "choice"; boolean: boolean; choices: Choice[] }
  | { kind: "object"; properties: Property[]; values: LazyShape | null }
  | { kind: "array"; prefix: LazyShape[]; items: LazyShape | null }
  | { kind: "union"; branches: Shape[] }
  | { kind: "json"; why: string | null };

/** What a JSON Schema asks for, in the few kinds that the form and the readable schema draw. */
export type Shape = Variant & { keywords: JsonObject; nullable: boolean };
export type ShapeOf<Kind extends Shape["kind"]> = Extract<Shape, { kind: Kind }>;

export const ANY: Shape = { kind: "json", why: null, keywords: new Map(), nullable: false };

/** The shape of a whole input or output schema, which is an object even where it does not say so. */
export function rootShape(schemaText: string | null): Shape {
  const { value, problem } = parseJson(schemaText ?? "{}");
  if (problem) return { ...ANY, kind: "json", why: `The schema cannot be read: ${problem.message}.` };
  const shape = lazy(value, value)();
  if (shape.kind !== "json" || shape.why !== null) return shape;
  return { ...shape, kind: "object", properties: [], values: null };
}

function lazy(node: Json | undefined, root: Json): LazyShape {
  let shape: Shape | undefined;
  const build = (): Shape => {
    try {
      const resolver = new Resolver(root);
      return shapeOf(resolver.flatten(node), root, resolver, 0);
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      return { kind: "json", why: error.message, keywords: asObject(node) ?? new Map(), nullable: false };
    }
  };
  return () => (shape ??= build());
}

function shapeOf(keywords: JsonObject, root: Json, resolver: Resolver, depth: number): Shape {
  const nullable = keywords.get("nullable") === true;
  const alternatives = alternativesOf(keywords);
  if (!alternatives) {
    const variant = variantOf(keywords, root);
    return { ...variant, keywords, nullable: nullable || (variant.kind === "choice" && variant.choices.some(isNull)) };
  }
  const shared = without(keywords, alternatives.keyword, "title", "description", "default");
  const branches = alternatives.schemas.map((branch) =>
    shapeOf(merge(shared, resolver.flatten(branch, depth + 1)), root, resolver, depth + 1),
  );
  return join(branches, keywords, nullable || branches.some((branch) => branch.nullable));
}

function alternativesOf(keywords: JsonObject): { keyword: string; schemas: Json[] } | undefined {
  for (const keyword of ["oneOf", "anyOf"]) {
    const schemas = asArray(keywords.get(keyword));
    if (schemas?.length) return { keyword, schemas };
  }
  const types = asArray(keywords.get("type"));
  if (!types?.length || keywords.has("enum") || keywords.has("const")) return undefined;
  return { keyword: "type", schemas: types.map((type) => new Map([["type", type]])) };
}

const isNull = (choice: Choice) => choice.json === "null";

/** A union as a person thinks of it: `T | null` is a T, and a union of constants is one choice. */
function join(all: Shape[], keywords: JsonObject, nullable: boolean): Shape {
  const branches = all
    .flatMap((branch) => (branch.kind === "union" ? branch.branches : [branch]))
    .filter((branch) => !(branch.kind === "choice" && branch.choices.every(isNull)));
  const [only] = branches;
  if (only && branches.length === 1) {
    return { ...only, keywords: new Map([...only.keywords, ...without(keywords, "type")]), nullable };
  }
  if (!branches.every((branch) => branch.kind === "choice")) return { kind: "union", branches, keywords, nullable };
  return {
    kind: "choice",
    boolean: false,
    choices: distinct(branches.flatMap(({ choices }) => choices)),
    keywords,
    nullable,
  };
}

const distinct = (choices: Choice[]) => [...new Map(choices.map((choice) => [choice.json, choice])).values()];

function variantOf(keywords: JsonObject, root: Json): Variant {
  const choices = choicesOf(keywords);
  if (choices?.length) return { kind: "choice", boolean: false, choices };
  switch (asString(keywords.get("type")) ?? impliedType(keywords)) {
    case "string":
      return { kind: "string" };
    case "integer":
      return { kind: "number", integer: true };
    case "number":
      return { kind: "number", integer: false };
    case "boolean":
      return { kind: "choice", boolean: true, choices: [toChoice(false), toChoice(true)] };
    case "null":
      return { kind: "choice", boolean: false, choices: [toChoice(null)] };
    case "object":
      return objectOf(keywords, root);
    case "array":
      return arrayOf(keywords, root);
    default:
      return { kind: "json", why: null };
  }
}

function impliedType(keywords: JsonObject): string | undefined {
  if (keywords.has("properties") || keywords.has("additionalProperties")) return "object";
  return keywords.has("items") || keywords.has("prefixItems") ? "array" : undefined;
}

function choicesOf(keywords: JsonObject): Choice[] | undefined {
  const constant = keywords.get("const");
  if (constant !== undefined) return [toChoice(constant, keywords.get("title"))];
  const titles = asArray(keywords.get("enumNames"));
  const values = asArray(keywords.get("enum"));
  return values && distinct(values.map((value, index) => toChoice(value, titles?.[index])));
}

function toChoice(value: Json, title?: Json): Choice {
  const json = stringifyJson(value);
  // A string keeps its quotes where it would pass for another value, as "1" and "null" would.
  const isPlain = typeof value === "string" && value.trim() !== "" && parseJson(value).problem !== undefined;
  return { json, label: asString(title) ?? (isPlain ? value : json) };
}

function objectOf(keywords: JsonObject, root: Json): Variant {
  const declared = asObject(keywords.get("properties")) ?? new Map<string, Json>();
  const required = new Set(asArray(keywords.get("required"))?.filter((name) => typeof name === "string"));
  const properties = [...new Set([...declared.keys(), ...required])].map((name) => ({
    name,
    required: required.has(name),
    shape: lazy(declared.get(name), root),
  }));
  const [patterned] = asObject(keywords.get("patternProperties"))?.values() ?? [];
  const values = patterned ?? keywords.get("additionalProperties") ?? !keywords.has("properties");
  return { kind: "object", properties, values: values === false ? null : lazy(values, root) };
}

function arrayOf(keywords: JsonObject, root: Json): Variant {
  // Before draft 2020-12, a tuple was a list under `items`.
  const olderTuple = asArray(keywords.get("items"));
  const prefix = olderTuple ?? asArray(keywords.get("prefixItems")) ?? [];
  const items = keywords.get(olderTuple ? "additionalItems" : "items") ?? prefix.length === 0;
  return {
    kind: "array",
    prefix: prefix.map((item) => lazy(item, root)),
    items: items === false ? null : lazy(items, root),
  };
}

const without = (keywords: JsonObject, ...names: string[]) =>
  new Map([...keywords].filter(([name]) => !names.includes(name)));
