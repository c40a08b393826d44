// biome-ignore-all lint/suspicious/noImportCycles: a field holds a control, which may hold fields

import clsx from "clsx";
import { X } from "lucide-react";
import { createContext, type ReactNode, use } from "react";
import { IconButton } from "../../components/Button";
import { type Action, Menu } from "../../components/Menu";
import { parseJson } from "../../lib/json";
import { constraintsOf, descriptionOf, typeName } from "../schema/describe";
import { exampleOf } from "../schema/example";
import { Control, type ControlProps } from "./Control";
import { ABSENT, blankDraft, draftOf, draftText, firstProblem, isAbsent, NULL, switchTo } from "./draft";
import { EarlierValuesMenu } from "./EarlierValues";
import { withExample } from "./fill";
import { useFieldProblem } from "./problems";

type Props = ControlProps & {
  name: ReactNode;
  required?: boolean;
  /** Set for an item of a list or an entry of a map, which is removed and not left unsent. */
  onRemove?: () => void;
};

/** Draws what helps to fill in a field, such as suggestions, under its control. */
export const FieldAid = createContext<(control: ControlProps) => ReactNode>(() => null);

/** One value of the form: its name, its control, and a menu for the states that typing cannot reach. */
export function Field({ name, required, onRemove, ...control }: Props) {
  const { shape, draft, path } = control;
  const description = descriptionOf(shape);
  // Half a row would cut off a default.
  const isSmall =
    (shape.kind === "number" || (shape.kind === "choice" && shape.boolean)) && !shape.keywords.has("default");
  const hasShortHead = path.length < (required ? 5 : 14);
  const isHalf = isSmall && draft.as !== "json" && !onRemove && hasShortHead && (description?.length ?? 0) < 70;
  const problem = useFieldProblem(path, draft.as === "json");
  const help = [description, ...constraintsOf(shape)].filter(Boolean).join(" · ");
  return (
    <div className={clsx("field", isHalf && "half")} data-field={path}>
      <div className="field-head">
        {typeof name === "string" ? (
          <code className="truncate" title={name}>
            {name}
          </code>
        ) : (
          name
        )}
        {/* In place of the type, so that nothing moves under the pointer when the verdict arrives. */}
        {problem !== undefined && !isAbsent(draft) ? (
          <span className="field-type field-problem truncate" title={problem}>
            {problem}
          </span>
        ) : (
          <span className="field-type field-kind" title={typeName(shape)}>
            <span className="truncate">{typeName(shape)}</span>
            {required && <span className={clsx(isAbsent(draft) && "tone-warning")}>, required</span>}
          </span>
        )}
        <EarlierValuesMenu {...control} />
        <Menu label={`Options for ${path}`} actions={stateActions(control, !onRemove)} />
        {onRemove && <IconButton icon={X} label={`Remove ${path}`} onPress={onRemove} />}
      </div>
      <Control {...control} />
      {use(FieldAid)(control)}
      {help && !onRemove && (
        <p className="field-help" title={help}>
          {help}
        </p>
      )}
    </div>
  );
}

function stateActions({ shape, draft, onChange }: ControlProps, canOmit: boolean): (Action | false)[] {
  const fallback = shape.keywords.get("default");
  const empty = { string: '""', array: "[]", object: "{}" }[shape.kind as string];
  const hasParts = draft.as === "object" || draft.as === "array" || draft.as === "branch";
  const setJson = (text: string) => {
    const { value } = parseJson(text);
    onChange(value === undefined ? blankDraft(shape) : draftOf(value, shape));
  };
  return [
    canOmit && { label: "Do not send", run: () => onChange(switchTo(draft, ABSENT)) },
    empty !== undefined && { label: `Send empty ${empty}`, run: () => setJson(empty) },
    { label: "Send null", run: () => onChange(switchTo(draft, NULL)) },
    fallback !== undefined && { label: "Send the default", run: () => onChange(draftOf(fallback, shape)) },
    {
      label: "Fill in an example",
      run: () => onChange(hasParts ? withExample(draft, shape) : draftOf(exampleOf(shape), shape)),
    },
    shape.kind !== "json" &&
      draft.as !== "json" && { label: "Edit as JSON", run: () => onChange({ as: "json", text: draftText(draft) }) },
    shape.kind !== "json" &&
      draft.as === "json" &&
      !firstProblem(draft) && { label: "Edit as a form", run: () => setJson(draft.text) },
  ];
}
