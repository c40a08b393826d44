// biome-ignore-all lint/suspicious/noImportCycles: a field holds a control, which may hold fields
import { useState } from "react";
import { AddButton, Button } from "../../components/Button";
import { Checkbox, Input } from "../../components/Input";
import { formatCount } from "../../lib/format";
import { replaceAt } from "../../lib/lists";
import { ANY, type Choice, type ShapeOf } from "../schema/shape";
import { type ControlProps, stateText } from "./Control";
import { ABSENT, blankDraft, type Draft, type DraftOf, type Entry, itemShape, memberPath } from "./draft";
import { Field } from "./Field";

export function ObjectControl({ shape, draft, path, onChange }: ControlProps<ShapeOf<"object">, DraftOf<"object">>) {
  const values = shape.values?.() ?? ANY;
  const setOthers = (others: Entry[]) => onChange({ ...draft, others });
  const isEmpty = draft.declared.length + draft.others.length === 0;
  return (
    <div className="fields">
      {shape.properties.map(({ name, required, shape }, index) => (
        <Field
          key={name}
          name={name}
          path={memberPath(path, name)}
          shape={shape()}
          required={required}
          optional={!required}
          draft={draft.declared[index]?.value ?? ABSENT}
          onChange={(value) => onChange({ ...draft, declared: replaceAt(draft.declared, index, { key: name, value }) })}
        />
      ))}
      <Rows rows={draft.others}>
        {(entry, index) => (
          <Field
            key={index}
            name={
              <Input
                className="field-key"
                aria-label={`Key ${index + 1} of ${path || "arguments"}`}
                placeholder="key"
                value={entry.key}
                onChange={(key) => setOthers(replaceAt(draft.others, index, { ...entry, key }))}
              />
            }
            path={memberPath(path, entry.key)}
            shape={values}
            optional={false}
            draft={entry.value}
            onChange={(value) => setOthers(replaceAt(draft.others, index, { ...entry, value }))}
            onRemove={() => setOthers(replaceAt(draft.others, index))}
          />
        )}
      </Rows>
      {(isEmpty || shape.values) && (
        <div className="row">
          {isEmpty &&
            (path ? <code className="muted">{"empty {}"}</code> : <span className="muted">Takes no arguments.</span>)}
          {shape.values && (
            <AddButton
              label="Add key"
              to={path}
              onPress={() => setOthers([...draft.others, { key: "", value: blankDraft(values) }])}
            />
          )}
        </div>
      )}
    </div>
  );
}

const withItems = (items: Draft[], optional: boolean): Draft =>
  optional && items.length === 0 ? ABSENT : { as: "array", items };

export function ArrayControl(props: ControlProps<ShapeOf<"array">, DraftOf<"array">>) {
  const { shape, draft, path, optional, onChange } = props;
  const { items } = draft;
  const setItems = (next: Draft[]) => onChange(withItems(next, optional));
  return (
    <div className="fields">
      <Rows rows={items}>
        {(item, index) => (
          <Field
            key={index}
            name={`[${index}]`}
            path={`${path}[${index}]`}
            shape={itemShape(shape, index)}
            optional={false}
            draft={item}
            onChange={(value) => setItems(replaceAt(items, index, value))}
            // Taking one from the middle of a tuple would move the rest under the wrong schemas.
            onRemove={
              index >= shape.prefix.length || index === items.length - 1
                ? () => setItems(replaceAt(items, index))
                : undefined
            }
          />
        )}
      </Rows>
      {(shape.items || items.length < shape.prefix.length) && (
        <div className="row">
          {items.length === 0 && <code className="muted">{stateText(props)}</code>}
          <AddButton
            label="Add item"
            to={path}
            onPress={() => setItems([...items, blankDraft(itemShape(shape, items.length))])}
          />
        </div>
      )}
    </div>
  );
}

/** A list of constants as a row of ticks. It is sent in the order of ticking. */
export function ChoicesControl({ choices, ...props }: ControlProps & { choices: Choice[] }) {
  const { draft, path, optional, onChange } = props;
  const ticked = draft.as === "array" ? draft.items.flatMap((item) => (item.as === "literal" ? item.text : [])) : [];
  const toggle = (toggled: string) => {
    const texts = ticked.includes(toggled) ? ticked.filter((text) => text !== toggled) : [...ticked, toggled];
    onChange(
      withItems(
        texts.map((text) => ({ as: "literal", text })),
        optional,
      ),
    );
  };
  return (
    <fieldset className="row wrap field-choices" aria-label={path}>
      {choices.map(({ json, label }) => (
        <Checkbox key={json} checked={ticked.includes(json)} onChange={() => toggle(json)}>
          <code>{label}</code>
        </Checkbox>
      ))}
      {ticked.length === 0 && <code className="muted">{stateText(props)}</code>}
    </fieldset>
  );
}

const ROWS_AT_ONCE = 50;

/** Draws a long pasted list a part at a time. All of it is sent. */
function Rows<T>({ rows, children }: { rows: T[]; children: (row: T, index: number) => React.ReactNode }) {
  const [shown, setShown] = useState(ROWS_AT_ONCE);
  return (
    <>
      {rows.slice(0, shown).map(children)}
      {rows.length > shown && (
        <Button variant="quiet" onPress={() => setShown(shown + ROWS_AT_ONCE)}>
          Show more ({formatCount(rows.length - shown)} left)
        </Button>
      )}
    </>
  );
}
