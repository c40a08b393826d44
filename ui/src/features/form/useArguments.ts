import { useMemo } from "react";
import type { ItemRef } from "../../generated/api";
import { compactJson, describeProblem, indentJson, parseJson } from "../../lib/json";
import { itemId } from "../../state/selection";
import { useViewState } from "../../state/viewState";
import { rootShape, type Shape } from "../schema/shape";
import { blankDraft, type Draft, draftOf, draftText, firstProblem } from "./draft";

/** The arguments as last edited, in the form or in the JSON editor. The other view is derived, so neither goes stale. */
export type Typed = { in: "form"; draft: Draft; schema: string | null } | { in: "json"; text: string };

type Arguments = {
  /** Null while the JSON is too broken for a form. */
  draft: Draft | null;
  text: string;
} & ({ json: string; problem?: undefined } | { json?: undefined; problem: string });

export function useArguments(item: ItemRef, schema: string | null) {
  const [typed, setTyped] = useViewState<Typed | null>(`arguments:${itemId(item)}`, null);
  const shape = useMemo(() => rootShape(schema), [schema]);
  return {
    ...useMemo(() => readArguments(typed, schema, shape), [typed, schema, shape]),
    shape,
    isEdited: typed !== null,
    setDraft: (draft: Draft) => setTyped({ in: "form", draft, schema }),
    setText: (text: string) => setTyped({ in: "json", text }),
    reset: () => setTyped(null),
  };
}

export function readArguments(typed: Typed | null, schema: string | null, shape: Shape): Arguments {
  if (typed === null) return fromDraft(shape.kind === "json" ? { as: "json", text: "{}" } : blankDraft(shape));
  if (typed.in === "json") return fromText(typed.text, shape);
  // The server's schema has changed under the draft, so its values are carried over through JSON.
  return typed.schema === schema ? fromDraft(typed.draft) : fromText(indentJson(draftText(typed.draft)), shape);
}

const NOT_AN_OBJECT = "Arguments are a JSON object, such as {}";

function fromDraft(draft: Draft): Arguments {
  const json = draftText(draft);
  const problem = firstProblem(draft) ?? (json.startsWith("{") ? undefined : NOT_AN_OBJECT);
  return { draft, text: indentJson(json), ...(problem === undefined ? { json: compactJson(json) } : { problem }) };
}

function fromText(text: string, shape: Shape): Arguments {
  const { value, problem } = parseJson(text);
  if (problem) return { draft: null, text, problem: describeProblem(problem) };
  if (!(value instanceof Map)) return { draft: null, text, problem: NOT_AN_OBJECT };
  return { draft: draftOf(value, shape), text, json: compactJson(text) };
}
