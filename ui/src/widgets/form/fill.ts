import { asObject } from "../../lib/json";
import { exampleOf } from "../schema/example";
import { ANY, type Shape } from "../schema/shape";
import { blankDraft, type Draft, draftOf, draftText, isAbsent, itemShape } from "./draft";

/**
 * Fills what is still blank, at any depth: the required values, or once those are filled the optional ones too.
 * What was typed stays, even if it is not valid.
 */
export function withExample(draft: Draft, shape: Shape): Draft {
  const required = fill(draft, shape, false, 0);
  return draftText(required) === draftText(draft) ? fill(draft, shape, true, 0) : required;
}

const isBlank = (draft: Draft) => isAbsent(draft) || (draft.as === "string" && draft.text === "");

function fill(draft: Draft, shape: Shape, full: boolean, depth: number): Draft {
  const inner = (part: Draft, partShape: Shape) => fill(part, partShape, full, depth + 1);
  if (draft.as === "branch" && shape.kind === "union") {
    return { ...draft, value: fill(draft.value, shape.branches[draft.index] ?? ANY, full, depth) };
  }
  if (draft.as === "array" && shape.kind === "array" && draft.items.length > 0) {
    return { ...draft, items: draft.items.map((item, index) => inner(item, itemShape(shape, index))) };
  }
  if (draft.as === "object" && shape.kind === "object") {
    const example = asObject(exampleOf(shape, full, depth));
    const blank = blankDraft(shape, depth);
    const declared = draft.declared.map(({ key, value }, index) => {
      const { required = false, shape: lazy } = shape.properties[index] ?? {};
      const [own, sample] = [lazy?.() ?? ANY, example?.get(key)];
      const isUntouched =
        blank.as === "object" && JSON.stringify(value) === JSON.stringify(blank.declared[index]?.value);
      if (sample !== undefined && (isUntouched || isAbsent(value)))
        return { key, value: { ...draftOf(sample, own), setAside: value.setAside } };
      // An optional value that is empty was left out, or was made empty on purpose.
      return { key, value: (isBlank(value) || draftText(value) === "[]") && !required ? value : inner(value, own) };
    });
    const others = draft.others.map(({ key, value }) => ({ key, value: inner(value, shape.values?.() ?? ANY) }));
    return { ...draft, declared, others };
  }
  return isBlank(draft) || draft.as === "array" ? draftOf(exampleOf(shape, full, depth), shape) : draft;
}
