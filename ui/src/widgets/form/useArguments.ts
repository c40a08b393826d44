import { useMemo } from "react";
import type { ItemRef } from "../../generated/api";
import { compactJson, describeProblem, indentJson, parseJson } from "../../lib/json";
import { itemId } from "../../state/selection";
import { readViewState, useViewState, writeViewState } from "../../state/viewState";
import { rootShape, type Shape } from "../schema/shape";
import { blankDraft, type Draft, draftOf, draftText, firstProblem, withSetAsideOf } from "./draft";
import { withExample } from "./fill";

/** The arguments as last edited, in the form or in the JSON editor. The other view is derived, so neither goes stale. */
export type Typed = { in: "form"; draft: Draft; schema: string | null } | { in: "json"; text: string };

type Arguments = {
  /** Null while the JSON is too broken for a form. */
  draft: Draft | null;
  text: string;
} & ({ json: string; problem?: undefined } | { json?: undefined; problem: string });

const argumentsKey = (item: ItemRef) => `arguments:${itemId(item)}`;

/** The latest arguments that were put into a form, and the draft that had to make room. */
type Filling = { time: number; filled: Typed; draft: Typed | null };

const fillingKey = (item: ItemRef) => `filling:${itemId(item)}`;

/** Puts arguments into an item's form. What was typed there is set aside. */
export function fillArguments(item: ItemRef, json: string) {
  const filled: Typed = { in: "json", text: indentJson(json) };
  const before = readViewState<Typed | "blank" | null>(argumentsKey(item)) ?? "blank";
  const earlier = readViewState<Filling | null>(fillingKey(item));
  const isDraft = before !== "blank" && JSON.stringify(before) !== JSON.stringify(earlier?.filled);
  const draft = isDraft ? before : (earlier?.draft ?? null);
  writeViewState(fillingKey(item), { time: Date.now(), filled, draft } satisfies Filling);
  writeViewState(argumentsKey(item), filled);
}

/** Until something is typed or the form is reset, it holds `lastSent`. */
export function useArguments(item: ItemRef, schema: string | null, lastSent?: string) {
  const [edited, setTyped] = useViewState<Typed | "blank" | null>(argumentsKey(item), null);
  const typed = useMemo((): Typed | null => {
    if (edited !== null) return edited === "blank" ? null : edited;
    return lastSent ? { in: "json", text: indentJson(lastSent) } : null;
  }, [edited, lastSent]);
  const shape = useMemo(() => rootShape(schema), [schema]);
  const read = useMemo(() => readArguments(typed, schema, shape), [typed, schema, shape]);
  const blank = useMemo(() => readArguments(null, schema, shape), [schema, shape]);
  const [filling, setFilling] = useViewState<Filling | null>(fillingKey(item), null);
  const bringBack = (filling: Filling) => {
    setTyped(filling.draft);
    setFilling({ ...filling, time: Date.now(), draft: null });
  };
  const { draft } = read;
  const setDraft = (draft: Draft) => setTyped({ in: "form", draft, schema });
  return {
    ...read,
    shape,
    isEdited: typed !== null && (edited !== null || read.json !== blank.json),
    fillExample: draft && (() => setDraft(withExample(draft, shape))),
    /** When the form last changed other than by typing. */
    filledAt: filling?.time,
    bringBackDraft: filling?.draft ? () => bringBack(filling) : undefined,
    setDraft,
    setText: (text: string) => setTyped({ in: "json", text }),
    reset: () => setTyped("blank"),
  };
}

export function readArguments(typed: Typed | null, schema: string | null, shape: Shape): Arguments {
  if (typed === null) return fromDraft(shape.kind === "json" ? { as: "json", text: "{}" } : blankDraft(shape));
  if (typed.in === "json") return fromText(typed.text, shape);
  if (typed.schema === schema || withoutWording(typed.schema) === withoutWording(schema)) return fromDraft(typed.draft);
  // The server's schema has changed under the draft, so its values are carried over through JSON.
  const carried = fromText(indentJson(draftText(typed.draft)), shape);
  return { ...carried, draft: carried.draft && withSetAsideOf(typed.draft, carried.draft, shape) };
}

const withoutWording = (schema: string | null) => schema?.replace(/"description"\s*:\s*"(?:[^"\\]|\\.)*"/g, "");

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
