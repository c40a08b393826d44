import { type FormEvent, useState } from "react";
import { rpc, toFailure, useCalls, useCommand } from "../../backend";
import { AddButton, Button } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Input } from "../../components/Input";
import { JsonEditor } from "../../components/JsonEditor";
import { FailureCard } from "../../components/Problems";
import { Select } from "../../components/Select";
import type { CallView, Failure } from "../../generated/api";
import { formatCount } from "../../lib/format";
import { useOneAtATime } from "../../lib/hooks";
import { compactJson, indentJson } from "../../lib/json";
import { firstRepeated, replaceAt } from "../../lib/lists";
import { wholeNumber } from "../../lib/numbers";
import { useCallHistory } from "../../state/calls";
import { type Editing, useSavedCalls, useSavedDialog } from "../../state/savedCalls";
import { unusedName } from "../../state/servers";
import { showToast } from "../../state/toasts";
import { readViewState } from "../../state/viewState";
import { KeepRow, ValueRow, withCurrent } from "./ValueRows";
import "./saved.css";

const close = () => useSavedDialog.setState({ editing: null });

const OUTCOMES = [
  { value: "succeed", label: "No error" },
  { value: "fail", label: "Must fail" },
  { value: "any", label: "Any reply" },
] as const;

type Outcome = (typeof OUTCOMES)[number]["value"];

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
  const own = useSavedCalls().data?.filter((saved) => saved.server === server) ?? [];
  const taken = own.map(({ call }) => call);
  const [typedName, setName] = useState(isNew ? null : call.name);
  const name = typedName ?? unusedName(call.name, taken);
  const [text, setText] = useState(() => indentJson(call.arguments));
  const [outcome, setOutcome] = useState<Outcome>(
    call.expect.noError ? "succeed" : call.expect.mustFail ? "fail" : "any",
  );
  const [millis, setMillis] = useState(String(call.expect.maxMs ?? ""));
  const [kept, setKept] = useState(Object.entries(call.keep));
  const place = isNew ? taken.length : taken.findIndex(({ name }) => name === call.name);
  const usable = taken.slice(0, place).flatMap(({ keep }) => Object.keys(keep));
  const [values, setValues] = useState(call.expect.values);
  const [tokens, setTokens] = useState(String(call.expect.maxTokens ?? ""));
  const [failure, setFailure] = useState<Failure>();
  const history = useCallHistory({ server, kind: call.kind, key: call.key }).data;
  // Only a result of the very arguments in the editor says what to expect of them.
  const isOfThese = (past: Pick<CallView, "arguments">) => compactJson(past.arguments) === compactJson(text);
  // Its last run had the kept values filled in.
  const lastRun = useCalls().find(({ id }) => id === own[place]?.verdict?.call && isOfThese(call));
  const reply = history?.find((past) => past.reply && isOfThese(past))?.reply ?? lastRun?.reply ?? null;
  const cost = useCommand("result_cost", reply && { document: reply }).data;

  const save = async () => {
    const filled = values.filter(({ path, value }) => path || value).map((value) => withCurrent(value, reply));
    const expect = {
      noError: outcome === "succeed",
      mustFail: outcome === "fail",
      values: await Promise.all(filled),
      maxTokens: wholeNumber(tokens, "The most tokens"),
      maxMs: wholeNumber(millis, "The time limit"),
    };
    const named = kept.filter(([name, path]) => name || path).map(([name, path]) => [name.trim(), path] as const);
    const repeated = firstRepeated(named.map(([name]) => name));
    if (repeated) throw new Error(`Two kept values have the name ${repeated}.`);
    const keep = Object.fromEntries(named);
    const previous = isNew ? null : call;
    await rpc("saved_put", { server, call: { ...call, name, arguments: text, expect, keep }, previous });
    if (readViewState("view") !== "tests")
      showToast({ severity: "info", message: `${name} is now in the Tests view.` });
  };
  const saveOnce = useOneAtATime(() => save().then(close, (error) => setFailure(toFailure(error))));
  const submit = (event: FormEvent) => {
    event.preventDefault();
    saveOnce();
  };
  const addValue = () =>
    setValues([...values, { path: values.length > 0 ? "" : LIKELY_PATHS[call.kind], comparison: "equals", value: "" }]);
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
          {usable.length > 0 && (
            <p className="muted">
              From earlier calls: <code>{usable.map((name) => `"{{${name}}}"`).join(" ")}</code>
            </p>
          )}
          <h3 className="eyebrow">Expect</h3>
          <div className="row">
            <Select label="Outcome" value={outcome} options={OUTCOMES} onChange={setOutcome} />
            within
            <Input
              className="saved-tokens"
              aria-label="Most milliseconds"
              placeholder="any"
              value={millis}
              onChange={setMillis}
            />
            ms
          </div>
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
          {kept.map((pair, index) => (
            <KeepRow
              key={index}
              number={index + 1}
              kept={pair}
              onChange={(pair) => setKept(replaceAt(kept, index, pair))}
            />
          ))}
          <div className="row">
            <AddButton label="Keep a value for later calls" to="" onPress={() => setKept([...kept, ["", ""]])} />
          </div>
        </div>
        {failure && <FailureCard failure={{ ...failure, side: null }} />}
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
