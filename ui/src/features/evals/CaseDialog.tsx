import { X } from "lucide-react";
import { type FormEvent, useState } from "react";
import { rpc, toFailure, useCatalog, useServer } from "../../backend";
import { AddButton, Button, IconButton } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Checkbox, Input, TextArea } from "../../components/Input";
import { JsonEditor } from "../../components/JsonEditor";
import { FailureCard } from "../../components/Problems";
import { Setting } from "../../components/Section";
import { Select } from "../../components/Select";
import type { Failure, WantedCall } from "../../generated/api";
import { useOneAtATime } from "../../lib/hooks";
import { indentJson } from "../../lib/json";
import { replaceAt } from "../../lib/lists";
import { wholeNumber } from "../../lib/numbers";
import { type EditedCase, editCase, useCaseDialog } from "../../state/evals";
import { selectCase } from "../../state/selection";
import { showTests } from "../../state/tests";
import "./evals.css";

const close = () => editCase(null);

const FIRST_CHOICES = [
  { value: "tool", label: "This tool" },
  { value: "none", label: "No call" },
  { value: "any", label: "Anything" },
] as const;

export function CaseDialog() {
  const { editing } = useCaseDialog();
  return editing && <Editor {...editing} />;
}

function Editor({ server, case: before, isNew }: EditedCase) {
  const items = useCatalog(useServer(server)).data?.items ?? [];
  const tools = items.filter(({ kind }) => kind === "tool").map(({ key }) => key);
  const [edited, setEdited] = useState(() => ({ ...before, results: indentJson(before.results) }));
  const [expect, setExpect] = useState(before.expect);
  const [typed, setTyped] = useState({
    never: expect.never.join("\n"),
    answerContains: expect.answerContains,
    maxTokens: String(expect.maxTokens ?? ""),
    maxSteps: String(expect.maxSteps ?? ""),
    percent: String(Number((before.minPassRate * 100).toPrecision(12))),
  });
  const [failure, setFailure] = useState<Failure>();
  const { turns } = edited;
  const anyCall = { tool: tools[0] ?? "", arguments: "{}" };

  const save = async () => {
    const name = edited.name.trim() || (turns.at(-1) ?? "").trim().slice(0, 60);
    const minPassRate = Number(typed.percent.trim() || 100) / 100;
    if (!(minPassRate >= 0 && minPassRate <= 1)) throw new Error("The least pass rate must be from 0 to 100.");
    const expected = {
      ...expect,
      never: typed.never.split(/[\n,]/).flatMap((tool) => tool.trim() || []),
      answerContains: typed.answerContains.filter(Boolean),
      maxTokens: wholeNumber(typed.maxTokens, "The most tokens"),
      maxSteps: wholeNumber(typed.maxSteps, "The most steps"),
    };
    const saved = { ...edited, name, expect: expected, minPassRate, isDraft: false };
    await rpc("eval_put", { server, case: saved, previous: isNew ? null : before });
    selectCase(server, name);
    showTests("Evals");
  };
  const saveOnce = useOneAtATime(() => save().then(close, (error) => setFailure(toFailure(error))));
  const submit = (event: FormEvent) => {
    event.preventDefault();
    saveOnce();
  };
  const field = (key: "never" | "maxTokens" | "maxSteps" | "percent") => ({
    value: typed[key],
    onChange: (text: string) => setTyped({ ...typed, [key]: text }),
  });
  const setTurns = (turns: string[]) => setEdited({ ...edited, turns });
  const setCalls = (calls: WantedCall[]) => setExpect({ ...expect, calls });
  return (
    <Dialog title={isNew ? "Add a case" : "Edit a case"} onClose={close}>
      <form onSubmit={submit}>
        <div className="dialog-body stack case-dialog">
          <Setting name="The user says">
            {turns.map((turn, index) => (
              <div key={index} className="row">
                <TextArea
                  aria-label={`Message ${index + 1}`}
                  autoFocus={index === 0}
                  value={turn}
                  onChange={(turn) => setTurns(replaceAt(turns, index, turn))}
                />
                {turns.length > 1 && (
                  <IconButton icon={X} label="Remove the message" onPress={() => setTurns(turns.toSpliced(index, 1))} />
                )}
              </div>
            ))}
            <AddButton label="A further message" to="" onPress={() => setTurns([...turns, ""])} />
          </Setting>
          <Setting name="First choice">
            <Select
              label="First choice"
              value={expect.choice ? "tool" : expect.noCall ? "none" : "any"}
              options={FIRST_CHOICES}
              onChange={(kind) =>
                setExpect({
                  ...expect,
                  choice: kind === "tool" ? (expect.choice ?? anyCall) : null,
                  noCall: kind === "none",
                })
              }
            />
            {expect.choice && (
              <CallFields
                label="Wanted tool"
                tools={tools}
                call={expect.choice}
                onChange={(choice) => setExpect({ ...expect, choice })}
              />
            )}
          </Setting>
          <Setting name="Calls in order">
            {expect.calls.map((call, index) => (
              <CallFields
                key={index}
                label={`Call ${index + 1}`}
                tools={tools}
                call={call}
                onChange={(call) => setCalls(replaceAt(expect.calls, index, call))}
                onRemove={() => setCalls(expect.calls.toSpliced(index, 1))}
              />
            ))}
            <AddButton
              label="A call"
              to=""
              onPress={() => setExpect({ ...expect, noCall: false, calls: [...expect.calls, anyCall] })}
            />
          </Setting>
          <Setting name="Never">
            <TextArea aria-label="Never" placeholder="Tools, one on each line" {...field("never")} />
          </Setting>
          <Setting name="Answer contains">
            {[...typed.answerContains.filter(Boolean), ""].map((text, index, texts) => (
              <TextArea
                key={index}
                aria-label={`Text ${index + 1} of the answer`}
                value={text}
                onChange={(text) => setTyped({ ...typed, answerContains: replaceAt(texts, index, text) })}
              />
            ))}
            <Checkbox checked={expect.untilAnswer} onChange={(untilAnswer) => setExpect({ ...expect, untilAnswer })}>
              Always go on until the model has answered
            </Checkbox>
          </Setting>
          <Setting name="Limits">
            <div className="row case-limits">
              <Input aria-label="Most tokens" placeholder="any" {...field("maxTokens")} /> tokens
              <Input aria-label="Most steps" placeholder="any" {...field("maxSteps")} /> steps
              <Input aria-label="Least pass rate in percent" {...field("percent")} /> % must pass
            </div>
          </Setting>
          <Setting name="Canned results">
            <JsonEditor
              label="Canned results"
              value={edited.results}
              onChange={(results) => setEdited((edited) => ({ ...edited, results }))}
            />
            <span className="muted">By a tool's name, what it returns in place of being run.</span>
          </Setting>
          <Setting name="System prompt">
            <TextArea
              aria-label="System prompt"
              value={edited.system}
              onChange={(system) => setEdited({ ...edited, system })}
            />
          </Setting>
          <Setting name="Name">
            <Input
              aria-label="Name"
              placeholder="The start of the last message"
              value={edited.name}
              onChange={(name) => setEdited({ ...edited, name })}
            />
          </Setting>
        </div>
        {failure && <FailureCard failure={{ ...failure, side: null }} />}
        <footer>
          <Button onPress={close}>Cancel</Button>
          <Button type="submit" variant="primary">
            {before.isDraft ? "Accept" : "Save"}
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}

type CallProps = {
  label: string;
  tools: string[];
  call: WantedCall;
  onChange: (call: WantedCall) => void;
  onRemove?: () => void;
};

function CallFields({ label, tools, call, onChange, onRemove }: CallProps) {
  const options = [...new Set([...tools, call.tool])].map((tool) => ({ value: tool, label: tool }));
  return (
    <div className="row case-call">
      <Select label={label} value={call.tool} options={options} onChange={(tool) => onChange({ ...call, tool })} />
      <TextArea
        aria-label={`${label}: arguments that must match`}
        value={call.arguments}
        onChange={(text) => onChange({ ...call, arguments: text })}
      />
      {onRemove && <IconButton icon={X} label={`Remove ${label.toLowerCase()}`} onPress={onRemove} />}
    </div>
  );
}
