// biome-ignore-all lint/suspicious/noImportCycles: a field holds a control, which may hold fields

import { AddButton } from "../../components/Button";
import { TextArea } from "../../components/Input";
import { Select } from "../../components/Select";
import { branchName, defaultOf } from "../schema/describe";
import { ANY, type Shape, type ShapeOf } from "../schema/shape";
import { ArrayControl, ChoicesControl, ObjectControl } from "./Containers";
import { ABSENT, blankBranch, blankDraft, type Draft, switchTo, textProblem } from "./draft";

export type ControlProps<S extends Shape = Shape, D extends Draft = Draft> = {
  shape: S;
  draft: D;
  path: string;
  /** Emptying an optional value leaves it out of the request. */
  optional: boolean;
  onChange: (draft: Draft) => void;
};

/** The input for one value, picked by its shape. */
export function Control(props: ControlProps) {
  const { shape, draft, onChange } = props;
  if (draft.as === "json") return <TextControl {...props} as="json" />;
  switch (shape.kind) {
    case "choice":
      return <ChoiceControl {...props} shape={shape} />;
    case "union":
      return <UnionControl {...props} shape={shape} />;
    case "object":
      if (draft.as === "object") return <ObjectControl {...props} shape={shape} draft={draft} />;
      return <Unset {...props} action="Fill in" onPress={() => onChange(draft.setAside?.[0] ?? blankDraft(shape))} />;
    case "array": {
      const items = shape.prefix.length === 0 ? shape.items?.() : undefined;
      if (items?.kind === "choice" && isSetOf(draft, items))
        return <ChoicesControl {...props} choices={items.choices} />;
      if (draft.as === "array") return <ArrayControl {...props} shape={shape} draft={draft} />;
      const first: Draft = items ? { as: "array", items: [blankDraft(items)] } : blankDraft(shape);
      return (
        <Unset
          {...props}
          action={items ? "Add item" : "Fill in"}
          onPress={() => onChange(draft.setAside?.[0] ?? first)}
        />
      );
    }
    default:
      return <TextControl {...props} as={shape.kind} />;
  }
}

const MAX_CHECKBOXES = 24;

/** Whether ticks can show this list, which they cannot if it repeats a choice or holds anything else. */
function isSetOf(draft: Draft, { boolean, choices }: ShapeOf<"choice">): boolean {
  if (boolean || choices.length > MAX_CHECKBOXES) return false;
  if (draft.as !== "array") return true;
  const ticked = choices.filter(({ json }) => draft.items.some((item) => item.as === "literal" && item.text === json));
  return ticked.length === draft.items.length;
}

/** What is sent when a control holds nothing to see. */
export function stateText({ shape, draft }: Pick<ControlProps, "shape" | "draft">): string {
  if (draft.as === "literal") return draft.text;
  if (draft.as === "string") return 'empty ""';
  if (draft.as === "array") return "empty []";
  const fallback = defaultOf(shape);
  return fallback === undefined ? "not sent" : `not sent · default ${fallback}`;
}

function TextControl(props: ControlProps & { as: "string" | "number" | "json" }) {
  const { as, shape, draft, path, optional, onChange } = props;
  const problem = textProblem(draft);
  const change = (text: string) => onChange(as === "string" && optional && text === "" ? ABSENT : { as, text });
  return (
    <>
      <TextArea
        aria-label={path || "Arguments"}
        aria-invalid={problem !== undefined}
        singleLine={as === "number"}
        placeholder={as === "json" ? `JSON · ${stateText(props)}` : stateText(props)}
        value={draft.as === as ? draft.text : ""}
        onChange={change}
      />
      {problem && <p className="field-help tone-error">{problem}</p>}
      {shape.kind === "json" && shape.why && <p className="field-help tone-warning">{shape.why}</p>}
    </>
  );
}

const NOT_SENT = "absent";

/** The options that a select offers besides its own: leaving the value out, and null. */
function stateOptions({ shape, draft, optional }: ControlProps) {
  const isNull = draft.as === "literal" && draft.text === "null";
  return [
    ...(optional || draft.as === "absent" ? [{ value: NOT_SENT, label: stateText({ shape, draft: ABSENT }) }] : []),
    ...(shape.nullable || isNull ? [{ value: "null", label: "null" }] : []),
  ];
}

const pickedState = (value: string): Draft => (value === NOT_SENT ? ABSENT : { as: "literal", text: value });

function ChoiceControl(props: ControlProps<ShapeOf<"choice">>) {
  const { shape, draft, path, onChange } = props;
  const choices = shape.choices
    .filter(({ json }) => json !== "null")
    .map(({ json, label }) => ({ value: json, label }));
  return (
    <Select
      label={path}
      className={draft.as === "absent" ? "field-select unset" : "field-select"}
      value={draft.as === "literal" ? draft.text : NOT_SENT}
      options={[...stateOptions(props), ...choices]}
      onChange={(value) => onChange(pickedState(value))}
    />
  );
}

function UnionControl(props: ControlProps<ShapeOf<"union">>) {
  const { shape, draft, path, onChange } = props;
  const branches = shape.branches.map((branch, index) => ({ value: String(index), label: branchName(branch) }));
  const pick = (value: string) => {
    const index = Number(value);
    const next = shape.branches[index] ? (draft.setAside?.[index] ?? blankBranch(shape, index)) : pickedState(value);
    onChange(switchTo(draft, next));
  };
  return (
    <>
      <Select
        label={`Kind of ${path || "arguments"}`}
        className={draft.as === "absent" ? "field-select unset" : "field-select"}
        value={draft.as === "branch" ? String(draft.index) : draft.as === "literal" ? "null" : NOT_SENT}
        options={[...stateOptions(props), ...branches]}
        onChange={pick}
      />
      {draft.as === "branch" && (
        <Control
          path={path}
          optional={false}
          shape={{ ...(shape.branches[draft.index] ?? ANY), nullable: false }}
          draft={draft.value}
          onChange={(value) => onChange({ ...draft, value })}
        />
      )}
    </>
  );
}

function Unset({ action, onPress, ...props }: ControlProps & { action: string; onPress: () => void }) {
  return (
    <div className="field-unset">
      <code className="grow truncate">{stateText(props)}</code>
      <AddButton label={action} to={props.path} onPress={onPress} />
    </div>
  );
}
