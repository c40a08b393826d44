import { asString, parseJson } from "../../lib/json";
import type { Shape } from "../schema/shape";
import { type Draft, draftOf, draftText, textProblem } from "./draft";

/** Strings and numbers as JSON text. */
export type ValuesByName = Record<string, string[] | undefined>;

/** `issue_id`, `issueId` and `issue-id` are one name. */
const plainName = (name: string) => name.toLowerCase().replace(/[-_ ]/g, "");

/** The values that a field can take, among those that stood under its name. An item of a list goes by the list's. */
export function offersFor(values: ValuesByName | undefined, path: string, shape: Shape) {
  const name = plainName(
    path
      .replace(/(\[\d+\])+$/, "")
      .split(".")
      .at(-1) ?? "",
  );
  const namesakes = Object.entries(values ?? {}).flatMap(([key, texts = []]) => (plainName(key) === name ? texts : []));
  const offers = namesakes.flatMap((json) => {
    const draft = fitted(json, shape);
    return draft ? { json: draftText(draft), draft } : [];
  });
  return [...new Map(offers.map((offer) => [offer.json, offer])).values()];
}

/** An id often comes back as a number and is asked for as a string, or the other way round. */
function fitted(json: string, shape: Shape): Draft | undefined {
  const { value } = parseJson(json);
  if (value === undefined) return undefined;
  if (shape.kind === "union" || shape.kind === "json") return draftOf(value, shape);
  if (shape.kind !== "string" && shape.kind !== "number") return undefined;
  const draft: Draft = { as: shape.kind, text: asString(value) ?? json };
  return textProblem(draft) ? undefined : draft;
}
