import { describeProblem, type Json, JsonNumber, type JsonObject, parseJson, stringifyJson } from "../../lib/json";
import { isTag } from "../schema/example";
import { ANY, type Shape, type ShapeOf } from "../schema/shape";

/**
 * What the user has typed, as a tree of text. Nothing in it is parsed until it is sent, so a half-typed number stays as
 * it is. A draft gives its JSON without the schema, and survives `JSON.stringify`.
 */
export type Draft = Shown & {
  /** What was typed under choices that are not sent now, by the index of the branch. Other values have only 0. */
  setAside?: Record<number, Draft>;
};

type Shown =
  | { as: "absent" }
  | { as: "string" | "number" | "json"; text: string }
  /** A picked value, as JSON text: a choice, a boolean or null. */
  | { as: "literal"; text: string }
  /** `declared` has one entry per property of the schema, in its order; `others` are the user's own keys. */
  | { as: "object"; declared: Entry[]; others: Entry[] }
  | { as: "array"; items: Draft[] }
  | { as: "branch"; index: number; value: Draft };

export type Entry = { key: string; value: Draft };
export type DraftOf<As extends Draft["as"]> = Extract<Draft, { as: As }>;

export const ABSENT: Draft = { as: "absent" };
export const NULL: Draft = { as: "literal", text: "null" };

// Required objects open by themselves only so far, since they can be recursive.
const MAX_OPEN_DEPTH = 4;

/** A new value of this shape. Required parts start at their default or empty; optional ones are not sent. */
export function blankDraft(shape: Shape, depth = 0): Draft {
  const start = (part: Shape) => {
    const fallback = part.keywords.get("default");
    if (fallback !== undefined) return draftOf(fallback, part);
    if (part.nullable && part.kind !== "string" && depth > 0) return NULL;
    return depth < MAX_OPEN_DEPTH ? blankDraft(part, depth + 1) : ABSENT;
  };
  switch (shape.kind) {
    case "choice":
      return { as: "literal", text: shape.choices[0]?.json ?? "null" };
    case "object": {
      const declared = shape.properties.map(({ name, required, shape }) => ({
        key: name,
        value: required ? start(shape()) : ABSENT,
      }));
      return { as: "object", declared, others: [] };
    }
    case "array":
      return { as: "array", items: shape.prefix.map((item) => start(item())) };
    case "union":
      return blankBranch(shape, 0, depth);
    default:
      return { as: shape.kind, text: "" };
  }
}

/** A new value of one branch of a union. Its tag is sent even where it is optional, or the pick would not show. */
export function blankBranch({ branches }: ShapeOf<"union">, index: number, depth = 0): Draft {
  const branch = branches[index] ?? ANY;
  if (branch.kind !== "object") return { as: "branch", index, value: blankDraft(branch, depth) };
  const properties = branch.properties.map((own) => ({ ...own, required: own.required || isTag(own.shape()) }));
  return { as: "branch", index, value: blankDraft({ ...branch, properties }, depth) };
}

/** `next` in place of `draft`, whose typed values are kept for when the user comes back to them. */
export function switchTo(draft: Draft, next: Draft): Draft {
  const { setAside, ...shown } = draft;
  if (shown.as === "absent" || shown.as === "literal") return { ...next, setAside };
  return { ...next, setAside: { ...setAside, [shown.as === "branch" ? shown.index : 0]: shown } };
}

/** `draft` sends what `earlier` did under another schema. This gives it what was set aside there too. */
export function withSetAsideOf(earlier: Draft, draft: Draft, shape: Shape): Draft {
  let carried = withPartsSetAside(earlier, draft, shape);
  for (const aside of Object.values(earlier.setAside ?? {})) {
    const { value, problem } = parseJson(draftText(aside));
    if (!problem) carried = switchTo({ ...draftOf(value, shape), setAside: carried.setAside }, carried);
  }
  return carried;
}

function withPartsSetAside(earlier: Draft, draft: Draft, shape: Shape): Draft {
  if (earlier.as === "branch" && draft.as === "branch" && shape.kind === "union")
    return { ...draft, value: withSetAsideOf(earlier.value, draft.value, shape.branches[draft.index] ?? ANY) };
  if (earlier.as === "array" && draft.as === "array" && shape.kind === "array") {
    const carry = (item: Draft, index: number) =>
      withSetAsideOf(earlier.items[index] ?? ABSENT, item, itemShape(shape, index));
    return { ...draft, items: draft.items.map(carry) };
  }
  if (earlier.as !== "object" || draft.as !== "object" || shape.kind !== "object") return draft;
  const before = new Map(earlier.declared.map(({ key, value }) => [key, value]));
  const declared = draft.declared.map(({ key, value }, index) => ({
    key,
    value: withSetAsideOf(before.get(key) ?? ABSENT, value, shape.properties[index]?.shape() ?? ANY),
  }));
  return { ...draft, declared };
}

/** The draft that sends exactly `value`. Whatever does not fit the shape is kept as JSON text. */
export function draftOf(value: Json, shape: Shape): Draft {
  if (value === null && shape.kind !== "json") return NULL;
  // A text box would turn a carriage return into a line feed.
  if (shape.kind === "string" && typeof value === "string" && !value.includes("\r"))
    return { as: "string", text: value };
  if (shape.kind === "number" && value instanceof JsonNumber) return { as: "number", text: value.text };
  if (shape.kind === "object" && value instanceof Map) return objectDraft(value, shape);
  if (shape.kind === "array" && Array.isArray(value)) {
    return { as: "array", items: value.map((item, index) => draftOf(item, itemShape(shape, index))) };
  }
  if (shape.kind === "union") {
    const scores = shape.branches.map((branch) => misfit(value, branch));
    const index = scores.indexOf(Math.min(...scores));
    return { as: "branch", index, value: draftOf(value, shape.branches[index] ?? ANY) };
  }
  const text = stringifyJson(value);
  return { as: shape.kind === "choice" && shape.choices.some(({ json }) => json === text) ? "literal" : "json", text };
}

function objectDraft(object: JsonObject, shape: ShapeOf<"object">): Draft {
  const rest = new Map(object);
  const declared = shape.properties.map(({ name, shape }) => {
    const value = rest.get(name);
    rest.delete(name);
    return { key: name, value: value === undefined ? ABSENT : draftOf(value, shape()) };
  });
  const others = Array.from(rest, ([key, value]) => ({ key, value: draftOf(value, shape.values?.() ?? ANY) }));
  return { as: "object", declared, others };
}

export const itemShape = (shape: ShapeOf<"array">, index: number) => (shape.prefix[index] ?? shape.items)?.() ?? ANY;

const WRONG = 1000;

/** How badly a value fits a branch of a union. It looks one level down, which is where a tag is. */
function misfit(value: Json, shape: Shape, deep = true): number {
  if (value === null && shape.nullable) return 0;
  switch (shape.kind) {
    case "string":
      return typeof value === "string" ? 0.1 : WRONG;
    case "number":
      return value instanceof JsonNumber ? Number(shape.integer && /[.eE]/.test(value.text)) : WRONG;
    case "choice":
      return shape.choices.some(({ json }) => json === stringifyJson(value)) ? 0 : WRONG;
    case "array":
      if (!Array.isArray(value)) return WRONG;
      return deep && value[0] !== undefined ? misfit(value[0], itemShape(shape, 0), false) / 10 : 0;
    case "object": {
      if (!(value instanceof Map)) return WRONG;
      if (!deep) return 0;
      return shape.properties.reduce((score, { name, required, shape }) => {
        const member = value.get(name);
        return member === undefined ? score + Number(required) : score - 1 + misfit(member, shape(), false) / 10;
      }, value.size);
    }
    default:
      return 0.5;
  }
}

/** An empty number or JSON box holds no value, so its property is left out. */
export function isAbsent(draft: Draft): boolean {
  if (draft.as === "branch") return isAbsent(draft.value);
  return draft.as === "absent" || ((draft.as === "number" || draft.as === "json") && draft.text.trim() === "");
}

const sentEntries = ({ declared, others }: DraftOf<"object">) =>
  [...declared, ...others].filter(({ value }) => !isAbsent(value));

/** The JSON text of a draft. It is valid when `firstProblem` finds none; otherwise it holds the faulty text as typed. */
export function draftText(draft: Draft): string {
  switch (draft.as) {
    case "absent":
      return "";
    case "string":
      return JSON.stringify(draft.text);
    case "object":
      return `{${sentEntries(draft)
        .map(({ key, value }) => `${JSON.stringify(key)}:${draftText(value)}`)
        .join(",")}}`;
    case "array":
      return `[${draft.items.map(draftText).join(",")}]`;
    case "branch":
      return draftText(draft.value);
    default:
      return draft.text.trim();
  }
}

/** What is wrong with the text of this one box. */
export function textProblem(draft: Draft): string | undefined {
  if ((draft.as !== "number" && draft.as !== "json") || isAbsent(draft)) return undefined;
  const { value, problem } = parseJson(draft.text.trim());
  if (draft.as === "number")
    return value instanceof JsonNumber ? undefined : "Not a JSON number, such as 12, -0.5 or 1e3";
  return problem && describeProblem(problem);
}

/** The first thing that keeps a draft from being JSON, with its path. */
export function firstProblem(draft: Draft, path = ""): string | undefined {
  if (draft.as === "branch") return firstProblem(draft.value, path);
  if (draft.as === "array") {
    for (const [index, item] of draft.items.entries()) {
      const problem = isAbsent(item)
        ? `${path}[${index}]: Give it a value or remove it`
        : firstProblem(item, `${path}[${index}]`);
      if (problem) return problem;
    }
  }
  if (draft.as === "object") {
    const keyOnly = draft.others.find(({ key, value }) => key !== "" && isAbsent(value));
    if (keyOnly) return `${memberPath(path, keyOnly.key)}: Give it a value or remove it`;
    const seen = new Set<string>();
    for (const { key, value } of sentEntries(draft)) {
      const problem = seen.has(key)
        ? `${memberPath(path, key)}: This key is used twice`
        : firstProblem(value, memberPath(path, key));
      if (problem) return problem;
      seen.add(key);
    }
  }
  const problem = textProblem(draft);
  return problem && (path ? `${path}: ${problem}` : problem);
}

export const memberPath = (path: string, key: string) => (path ? `${path}.${key}` : key);
