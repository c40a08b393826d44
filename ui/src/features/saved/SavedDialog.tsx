import { X } from "lucide-react";
import { type FormEvent, useState } from "react";
import { rpc, toFailure, useCommand } from "../../backend";
import { AddButton, Button, IconButton } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Checkbox, Input } from "../../components/Input";
import { JsonEditor } from "../../components/JsonEditor";
import { FailureCard } from "../../components/Problems";
import type { DocumentRef, ExpectedValue, Failure } from "../../generated/api";
import { formatCount } from "../../lib/format";
import { useSettled } from "../../lib/hooks";
import { indentJson } from "../../lib/json";
import { replaceAt } from "../../lib/lists";
import { showToast } from "../../state/toasts";
import { readViewState } from "../../state/viewState";
import { useHistory } from "../history/data";
import { unusedName } from "../servers/actions";
import { type Editing, useSavedCalls, useSavedDialog } from "./actions";
import "./saved.css";

const close = () => useSavedDialog.setState({ editing: null });

const LIKELY_PATHS = {
  tool: "content[0].text",
  resource: "contents[0].text",
  template: "contents[0].text",
  prompt: "messages[0].content.text",
};

export function SavedDialog() {
  const { editing } = useSavedDialog();
  return editing && <Editor {...editing} />;
}

function Editor({ server, call, isNew }: Editing) {
  const taken = useSavedCalls().data?.flatMap((saved) => (saved.server === server ? saved.call : [])) ?? [];
  const [typedName, setName] = useState(isNew ? null : call.name);
  const name = typedName ?? unusedName(call.name, taken);
  const [text, setText] = useState(() => indentJson(call.arguments));
  const [noError, setNoError] = useState(call.expect.noError);
  const [values, setValues] = useState(call.expect.values);
  const [tokens, setTokens] = useState(String(call.expect.maxTokens ?? ""));
  const [failure, setFailure] = useState<Failure>();
  const history = useHistory({ server, kind: call.kind, key: call.key }).data;
  const reply = history?.find((past) => past.reply && past.arguments === call.arguments)?.reply ?? null;
  const cost = useCommand("result_cost", reply && { document: reply }).data;

  const save = async () => {
    const digits = tokens.replace(/[\s,_]/g, "");
    if (!/^\d{0,9}$/.test(digits)) throw new Error(`The most tokens is a whole number, not "${tokens}".`);
    const filled = values.filter(({ path, equals }) => path || equals).map((value) => withCurrent(value, reply));
    const expect = { noError, values: await Promise.all(filled), maxTokens: digits ? Number(digits) : null };
    const previous = isNew ? null : call.name;
    await rpc("saved_put", { server, call: { ...call, name, arguments: text, expect }, previous });
    if (readViewState("view") !== "saved")
      showToast({ severity: "info", message: `${name} is now in the Saved view.` });
  };
  const submit = (event: FormEvent) => {
    event.preventDefault();
    save().then(close, (error) => setFailure(toFailure(error)));
  };
  const addValue = () => setValues([...values, { path: values.length > 0 ? "" : LIKELY_PATHS[call.kind], equals: "" }]);
  return (
    <Dialog title={isNew ? `Save a call of ${call.key}` : `Edit a saved call of ${call.key}`} onClose={close}>
      <form onSubmit={submit}>
        <div className="dialog-body stack saved-dialog">
          <h3 className="eyebrow">Name</h3>
          <Input
            aria-label="Name"
            autoFocus
            onFocus={({ target }) => target.select()}
            value={name}
            onChange={setName}
          />
          <h3 className="eyebrow">Arguments</h3>
          <JsonEditor label="Saved arguments" value={text} onChange={setText} />
          <h3 className="eyebrow">Expect</h3>
          <Checkbox checked={noError} onChange={setNoError}>
            No error
          </Checkbox>
          <div className="row">
            At most
            <Input
              className="saved-tokens"
              aria-label="Most tokens"
              placeholder="any"
              value={tokens}
              onChange={setTokens}
            />
            tokens
            {cost && <span className="muted">The last result had {formatCount(cost.total)}.</span>}
          </div>
          {values.map((value, index) => (
            <ValueRow
              key={index}
              number={index + 1}
              value={value}
              reply={reply}
              onChange={(value) => setValues(replaceAt(values, index, value))}
            />
          ))}
          <div className="row">
            <AddButton label="A value at a path" to="" onPress={addValue} />
            {values.length > 0 && reply && <span className="muted">An empty value takes the last result's.</span>}
          </div>
          {failure && <FailureCard failure={{ ...failure, side: null }} />}
        </div>
        <footer>
          <Button onPress={close}>Cancel</Button>
          <Button variant="primary" type="submit">
            Save
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}

async function withCurrent({ path, equals }: ExpectedValue, reply: DocumentRef | null): Promise<ExpectedValue> {
  const value = equals.trim() || (reply && (await rpc("result_value", { document: reply, path })));
  if (!value) throw new Error(`Give the value to expect at ${path}${reply ? ": the last result has none" : ""}.`);
  return { path, equals: value };
}

type RowProps = {
  number: number;
  value: ExpectedValue;
  reply: DocumentRef | null;
  onChange: (value: ExpectedValue | undefined) => void;
};

function ValueRow({ number, value, reply, onChange }: RowProps) {
  const path = useSettled(value.path, 150);
  const current = useCommand("result_value", reply && path ? { document: reply, path } : null).data;
  return (
    <div className="row">
      <Input
        aria-label={`Path ${number}`}
        placeholder="structuredContent.total"
        value={value.path}
        onChange={(path) => onChange({ ...value, path })}
      />
      is
      <Input
        aria-label={`Value ${number}`}
        placeholder={current?.slice(0, 200) ?? 'JSON, such as 3 or "done"'}
        value={value.equals}
        onChange={(equals) => onChange({ ...value, equals })}
      />
      <IconButton icon={X} label={`Remove value ${number}`} onPress={() => onChange(undefined)} />
    </div>
  );
}
