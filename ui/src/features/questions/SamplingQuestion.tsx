import { Fragment, useMemo, useState } from "react";
import { rpc } from "../../backend";
import { Button } from "../../components/Button";
import { Checkbox, TextArea } from "../../components/Input";
import { JsonEditor } from "../../components/JsonEditor";
import { Segments } from "../../components/Segments";
import { asArray, asObject, asString, describeProblem, type Json, parseJson, stringifyJson } from "../../lib/json";
import { useChosenModel } from "../../state/chat";
import { answer, draftKey, reject } from "../../state/questions";
import { setClient } from "../../state/servers";
import { attempt } from "../../state/toasts";
import { useViewState } from "../../state/viewState";
import type { QuestionProps } from "./Footer";

type Typed = { as: "Text" | "JSON"; text: string; json: string | null };

const BLANK: Typed = { as: "Text", text: "", json: null };
const SETTINGS = ["maxTokens", "temperature", "stopSequences", "includeContext", "modelPreferences", "toolChoice"];
const MAX_SHOWN = 20_000;

/** The user plays the model, or has the chat's model draft the answer. */
export function SamplingQuestion({ id, question, server }: QuestionProps) {
  const params = useMemo(() => asObject(parseJson(question.params).value) ?? new Map<string, Json>(), [question]);
  const [typed, setTyped] = useViewState(draftKey(id), BLANK);
  const [saves, setSaves] = useState(false);
  const tools = asArray(params.get("tools"))?.map((tool) => asString(asObject(tool)?.get("name")) ?? "") ?? [];
  const json = typed.json ?? wholeResult(typed.text, tools[0]);
  const problem = typed.as === "JSON" ? parseJson(json).problem : undefined;
  const send = async () => {
    await answer(id, typed.as === "JSON" ? { action: "verbatim", result: json } : { action: "say", text: typed.text });
    if (saves) await setClient(server, { samplingAnswer: typed.as === "JSON" ? json : typed.text });
  };
  const settings = SETTINGS.flatMap((name) => {
    const value = params.get(name);
    return value === undefined ? [] : [`${name} ${stringifyJson(value)}`];
  });
  return (
    <>
      <div className="question-body stack">
        <dl className="facts well question-turns">
          {turnsOf(params).map(([role, said], index) => (
            <Fragment key={index}>
              <dt>{role}</dt>
              <dd className="prose">{said.length > MAX_SHOWN ? `${said.slice(0, MAX_SHOWN)}…` : said}</dd>
            </Fragment>
          ))}
        </dl>
        <p className="mono muted prose">
          {[...settings, ...(tools.length > 0 ? [`tools ${tools.join(", ")}`] : [])].join(" · ")}
        </p>
        <AskModel id={id} onAnswer={(json) => setTyped({ ...typed, as: "JSON", json })} />
        <div className="stack tight">
          <div className="row">
            <h3 className="eyebrow grow">Answer as the model</h3>
            <Segments
              label="Answer as"
              options={["Text", "JSON"]}
              value={typed.as}
              onChange={(as) => setTyped({ ...typed, as })}
            />
          </div>
          {typed.as === "JSON" ? (
            <JsonEditor label="The whole result" value={json} onChange={(json) => setTyped({ ...typed, json })} />
          ) : (
            <TextArea
              aria-label="The model's answer"
              placeholder="What the model says"
              value={typed.text}
              onChange={(text) => setTyped({ ...typed, text })}
            />
          )}
          {problem && <p className="field-help tone-error">{describeProblem(problem)}</p>}
        </div>
      </div>
      <footer className="row">
        <Checkbox checked={saves} onChange={setSaves}>
          Always answer this
        </Checkbox>
        <span className="grow" />
        <Button onPress={() => attempt(reject(id, "decline"))}>Reject</Button>
        <Button variant="primary" isDisabled={problem !== undefined} onPress={() => attempt(send())}>
          Send
        </Button>
      </footer>
    </>
  );
}

function AskModel({ id, onAnswer }: { id: number; onAnswer: (result: string) => void }) {
  const model = useChosenModel();
  const [isAsking, setAsking] = useState(false);
  if (!model) return null;
  const ask = async () => {
    setAsking(true);
    await attempt(rpc("model_sample", { name: model.name, question: id }).then(onAnswer));
    setAsking(false);
  };
  return (
    <div className="row">
      <Button onPress={ask}>{isAsking ? "Asking…" : `Ask ${model.name}`}</Button>
      <span className="muted setting-note">Sends this to {model.host}. You read the answer first.</span>
    </div>
  );
}

function turnsOf(params: Map<string, Json>): [role: string, said: string][] {
  const system = asString(params.get("systemPrompt"));
  const messages = (asArray(params.get("messages")) ?? []).map((message): [string, string] => {
    const content = asObject(message)?.get("content") ?? null;
    return [asString(asObject(message)?.get("role")) ?? "", (asArray(content) ?? [content]).map(wordsOf).join("\n")];
  });
  return system === undefined ? messages : [["system", system], ...messages];
}

function wordsOf(block: Json): string {
  const said = (key: string) => asString(asObject(block)?.get(key));
  return said("text") ?? (said("data") === undefined ? stringifyJson(block) : `[${said("mimeType") ?? "data"}]`);
}

/** A start for the JSON editor. With tools on offer and nothing typed, it uses the first. */
function wholeResult(text: string, tool: string | undefined): string {
  const [content, stopReason] =
    tool !== undefined && text === ""
      ? [[{ type: "tool_use", id: "call-1", name: tool, input: {} }], "toolUse"]
      : [{ type: "text", text }, "endTurn"];
  return JSON.stringify({ role: "assistant", content, model: "merak", stopReason }, null, 2);
}
