import { asArray, asObject, asString, type Json, type JsonObject } from "../../lib/json";

/** Why a schema cannot be drawn as a form. Its field is edited as JSON instead. */
export class Unsupported extends Error {}

const MAX_STEPS = 2000;

/** Folds `$ref` and `allOf` into one schema. It is made for one field, so that its work is bounded. */
export class Resolver {
  #steps = 0;

  constructor(private readonly root: Json) {}

  flatten(node: Json | undefined, depth = 0): JsonObject {
    if (depth > 64 || ++this.#steps > MAX_STEPS) throw new Unsupported("The schema's references go round in circles.");
    const schema = new Map(asObject(node));
    const reference = asString(schema.get("$ref") ?? schema.get("$dynamicRef"));
    const parts = [
      ...(reference === undefined ? [] : [this.#follow(reference)]),
      ...(asArray(schema.get("allOf")) ?? []),
    ];
    for (const key of ["$ref", "$dynamicRef", "allOf"]) schema.delete(key);
    return [...parts.map((part) => this.flatten(part, depth + 1)), schema].reduce(merge);
  }

  #follow(reference: string): Json {
    const target = this.#find(reference);
    if (target === undefined) throw new Unsupported(`The reference ${reference} leads nowhere in this schema.`);
    return target;
  }

  #find(reference: string): Json | undefined {
    const [id = "", fragment = ""] = reference.split("#");
    const base = id === "" ? this.root : findSchema(this.root, ["$id"], id);
    if (base === undefined || fragment === "") return base;
    if (!fragment.startsWith("/")) return findSchema(base, ["$anchor", "$dynamicAnchor"], fragment);
    let node: Json | undefined = base;
    for (const segment of decodeFragment(fragment).split("/").slice(1)) {
      const key = segment.replaceAll("~1", "/").replaceAll("~0", "~");
      node = Array.isArray(node) ? node[Number(key)] : asObject(node)?.get(key);
    }
    return node;
  }
}

function decodeFragment(fragment: string): string {
  try {
    return decodeURIComponent(fragment);
  } catch {
    throw new Unsupported(`The reference #${fragment} is not a valid URI.`);
  }
}

function findSchema(node: Json, keywords: string[], name: string): Json | undefined {
  if (node instanceof Map && keywords.some((keyword) => node.get(keyword) === name)) return node;
  for (const child of asObject(node)?.values() ?? asArray(node) ?? []) {
    const found = findSchema(child, keywords, name);
    if (found !== undefined) return found;
  }
  return undefined;
}

/** Both schemas at once. Properties and required names add up; for other keywords the second wins. */
export function merge(first: JsonObject, second: JsonObject): JsonObject {
  const merged = new Map([...first, ...second]);
  const required = [first, second].flatMap((schema) => asArray(schema.get("required")) ?? []);
  if (required.length > 0) merged.set("required", required);
  const [earlier, later] = [first, second].map((schema) => asObject(schema.get("properties")));
  if (earlier && later) {
    const properties = new Map(earlier);
    for (const [name, property] of later) {
      const both = earlier.get(name);
      properties.set(name, both === undefined ? property : new Map([["allOf", [both, property]]]));
    }
    merged.set("properties", properties);
  }
  return merged;
}
