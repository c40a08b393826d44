import {
  applyEdits,
  createScanner,
  format,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";

/** A number as it was written, since a double would round it. */
export class JsonNumber {
  constructor(readonly text: string) {}
}

/** Objects are maps, which keep every key in its order and give `__proto__` no meaning. */
export type JsonObject = Map<string, Json>;
export type Json = null | boolean | string | JsonNumber | Json[] | JsonObject;

export type JsonProblem = { message: string; position: number; line: number; column: number };
export type Parsed = { value: Json; problem?: undefined } | { value?: undefined; problem: JsonProblem };

const MAX_DEPTH = 128;

export function parseJson(text: string): Parsed {
  const errors: ParseError[] = [];
  try {
    const tree = parseTree(text, errors, { disallowComments: true });
    const [error] = errors;
    if (error)
      return refuse(
        text,
        error.offset,
        printParseErrorCode(error.error).replace(/\B[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`),
      );
    return tree ? { value: fromNode(tree, text, 0) } : refuse(text, 0, "Value expected");
  } catch (error) {
    if (error instanceof RangeError) return refuse(text, 0, `Nested deeper than ${MAX_DEPTH} levels`);
    throw error;
  }
}

function refuse(text: string, position: number, message: string): Parsed {
  const lines = text.slice(0, position).split("\n");
  return { problem: { message, position, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 } };
}

export const describeProblem = ({ message, line, column }: JsonProblem) =>
  `${message} at line ${line}, column ${column}`;

function fromNode(node: Node, text: string, depth: number): Json {
  if (depth > MAX_DEPTH) throw new RangeError();
  const children = node.children ?? [];
  switch (node.type) {
    case "number":
      return new JsonNumber(text.slice(node.offset, node.offset + node.length));
    case "array":
      return children.map((child) => fromNode(child, text, depth + 1));
    case "object":
      return new Map(
        children.map(({ children: [key, value] = [] }) => [
          key?.value,
          value ? fromNode(value, text, depth + 1) : null,
        ]),
      );
    default:
      return node.value;
  }
}

/** Compact JSON text. */
export function stringifyJson(value: Json): string {
  if (value instanceof JsonNumber) return value.text;
  if (Array.isArray(value)) return `[${value.map(stringifyJson).join(",")}]`;
  if (value instanceof Map) {
    return `{${Array.from(value, ([key, member]) => `${JSON.stringify(key)}:${stringifyJson(member)}`).join(",")}}`;
  }
  return JSON.stringify(value);
}

/** Indents JSON text, changing nothing but white space. */
export const indentJson = (text: string) =>
  applyEdits(text, format(text, undefined, { insertSpaces: true, tabSize: 2, eol: "\n" }));

export const asObject = (value: Json | undefined) => (value instanceof Map ? value : undefined);
export const asArray = (value: Json | undefined) => (Array.isArray(value) ? value : undefined);
export const asString = (value: Json | undefined) => (typeof value === "string" ? value : undefined);

/** Puts valid JSON text on one line, changing nothing but white space. */
export function compactJson(text: string): string {
  const scanner = createScanner(text, true);
  let compact = "";
  for (scanner.scan(); scanner.getTokenOffset() < text.length; scanner.scan()) {
    compact += text.slice(scanner.getTokenOffset(), scanner.getPosition());
  }
  return compact;
}
