import { findNodeAtLocation, getLocation, type Node, parseTree, type Segment } from "jsonc-parser";
import type { Mark, Suggestions } from "../../components/JsonEditor";
import type { ArgumentProblem } from "../../generated/api";
import { asArray, stringifyJson } from "../../lib/json";
import { defaultOf, descriptionOf, typeName } from "../schema/describe";
import { formatSample, isTag } from "../schema/example";
import type { Shape } from "../schema/shape";
import { itemShape } from "./draft";

/** What the schema allows at `position` of a JSON text that is being typed: keys, or values. */
export function suggest(root: Shape, text: string, position: number): Suggestions {
  const { path, isAtPropertyKey, previousNode } = getLocation(text, position);
  const tree = parseTree(text);
  const { from, to } = tokenAround(text, position, previousNode);
  if (!isAtPropertyKey) {
    const values = shapesAt(root, path, tree).flatMap(valuesOf);
    return { from, to, options: [...new Map(values.map((option) => [option.label, option])).values()] };
  }
  const parent = path.slice(0, -1);
  const siblings = (tree && findNodeAtLocation(tree, parent)?.children) ?? [];
  const taken = new Set(siblings.filter(({ offset }) => offset !== from).map(({ children }) => children?.[0]?.value));
  const properties = shapesAt(root, parent, tree).flatMap((shape) => (shape.kind === "object" ? shape.properties : []));
  const colon = /^\s*:/.test(text.slice(to)) ? "" : ": ";
  const options = [...new Map(properties.map((property) => [property.name, property])).values()]
    .filter(({ name }) => !taken.has(name))
    .map(({ name, required, shape }) => ({
      label: JSON.stringify(name),
      apply: JSON.stringify(name) + colon,
      detail: typeName(shape()) + (required ? ", required" : ""),
      info: descriptionOf(shape()),
      boost: Number(required),
    }));
  return { from, to, options };
}

/** The string or the bare word that the cursor is in. A string that is not closed yet ends at the cursor. */
function tokenAround(text: string, position: number, node: Node | undefined) {
  if (node && text[node.offset] === '"' && position <= node.offset + node.length) {
    const isClosed = /^"(?:[^"\\]|\\.)*"$/.test(text.slice(node.offset, node.offset + node.length));
    return { from: node.offset, to: isClosed ? node.offset + node.length : position };
  }
  const word = /"?[\w$.-]*$/.exec(text.slice(Math.max(0, position - 200), position))?.[0] ?? "";
  return { from: position - word.length, to: position };
}

/** Every shape that the value at `path` may have. A union narrows to the branches whose tags the text agrees with. */
function shapesAt(root: Shape, path: Segment[], tree: Node | undefined): Shape[] {
  const open = (shapes: Shape[], depth: number) => {
    const at = path.slice(0, depth);
    const agrees = (branch: Shape) =>
      branch.kind !== "object" ||
      branch.properties.every(({ name, shape }) => {
        const [tag, typed] = [shape(), tree && name !== path[depth] && findNodeAtLocation(tree, [...at, name])];
        return !typed || tag.kind !== "choice" || !isTag(tag) || tag.choices[0]?.json === JSON.stringify(typed.value);
      });
    return shapes.flatMap((shape) => (shape.kind === "union" ? [shape, ...shape.branches.filter(agrees)] : shape));
  };
  const below = (shape: Shape, step: Segment): Shape | [] => {
    if (shape.kind === "array" && typeof step === "number") return itemShape(shape, step);
    if (shape.kind !== "object") return [];
    return (shape.properties.find(({ name }) => name === step)?.shape ?? shape.values)?.() ?? [];
  };
  const descend = (shapes: Shape[], step: Segment, depth: number) =>
    open([...new Set(shapes.flatMap((shape) => below(shape, step)))], depth + 1);
  return path.reduce(descend, open([root], 0));
}

function valuesOf(shape: Shape): Suggestions["options"] {
  const sample = shape.kind === "string" ? formatSample(shape) : undefined;
  const choices = shape.kind === "choice" ? shape.choices : [];
  const options: [string | undefined | false, string?][] = [
    ...choices.map(({ json, label }): [string, string] => [json, json.includes(label) ? "" : label]),
    [shape.nullable && "null"],
    [{ object: "{}", array: "[]" }[shape.kind as string]],
    [sample && JSON.stringify(sample), "example"],
    ...(asArray(shape.keywords.get("examples")) ?? []).map((value): [string, string] => [
      stringifyJson(value),
      "example",
    ]),
    [defaultOf(shape), "default"],
  ];
  return options.flatMap(([label, detail]) => (label ? { label, detail } : []));
}

/** Where in the text each problem is. A missing property is marked at the brace of its object. */
export function marksOf(text: string, problems: ArgumentProblem[]): Mark[] {
  const tree = problems.length > 0 ? parseTree(text) : undefined;
  if (!tree) return [];
  return problems.map(({ path, message }) => {
    const node = findNodeAtLocation(tree, path);
    const { offset, length, children } = node ?? findNodeAtLocation(tree, path.slice(0, -1)) ?? tree;
    return {
      from: offset,
      to: offset + (children ? 1 : length),
      message: node ? message : `${path.at(-1)}: ${message}`,
    };
  });
}
