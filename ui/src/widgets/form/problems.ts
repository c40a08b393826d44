import { createContext, use } from "react";
import { useCommand } from "../../backend";
import type { ArgumentProblem } from "../../generated/api";
import { useSettled } from "../../lib/hooks";
import { memberPath } from "./draft";

const TYPING_PAUSE = 120;
const NONE: ArgumentProblem[] = [];

/** Where the arguments break the schema, or why that cannot be told. Neither keeps them from being sent. */
export function useSchemaProblems(schema: string | null, json: string | undefined) {
  const settled = useSettled(json, TYPING_PAUSE);
  const input = schema !== null && settled !== undefined ? { schema, arguments: settled } : null;
  const { data, error } = useCommand("arguments_check", input, [], { keepPrevious: true, gcTime: 0 });
  return { problems: (json !== undefined && data) || NONE, unchecked: error?.message };
}

export const SchemaProblems = createContext(NONE);

const fieldPath = ({ path }: ArgumentProblem) =>
  path.reduce<string>((outer, step) => (typeof step === "number" ? `${outer}[${step}]` : memberPath(outer, step)), "");

export const describeSchemaProblem = (problem: ArgumentProblem) =>
  problem.path.length > 0 ? `${fieldPath(problem)}: ${problem.message}` : problem.message;

/** What is wrong with one field. A field that is edited as JSON answers for the values inside it as well. */
export function useFieldProblem(path: string, withInner: boolean): string | undefined {
  for (const problem of use(SchemaProblems)) {
    const at = fieldPath(problem);
    if (at === path) return problem.message;
    if (withInner && (at.startsWith(`${path}.`) || at.startsWith(`${path}[`))) return describeSchemaProblem(problem);
  }
  return undefined;
}
