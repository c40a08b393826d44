import { Check, CircleDashed, X } from "lucide-react";
import { type RefObject, useLayoutEffect, useState } from "react";
import { ToggleButton } from "react-aria-components";
import { Button } from "../../components/Button";
import { TextArea } from "../../components/Input";
import { JsonText } from "../../components/JsonText";
import { Findings } from "../../components/Problems";
import { Section } from "../../components/Section";
import type { AppStep, AppView, ModelText } from "../../generated/api";
import { attempt } from "../../state/toasts";
import { sessions } from "../../widgets/app/sessions";
import { Tokens } from "../../widgets/cost/Tokens";
import { AppConsole } from "./AppConsole";
import { StateEditor } from "./StateEditor";

const STEPS: AppStep[] = ["resource", "frame", "initialize", "initialized", "result", "done"];
/** With one of these, an app that has its result has still not shown it. */
const NOT_SHOWN = ["app-blank", "app-shows-error", "app-eval"];

type Topic = "Diagnosis" | "Console" | "State" | "Model" | "Sandbox" | "Tools";

type Props = { app: AppView; tools: string[]; stage: RefObject<HTMLElement | null> };

/** The bar under an app, and the sheet that it opens. */
export function AppStatusBar({ app, tools, stage }: Props) {
  const [choice, setChoice] = useState<{ app: number; topic: Topic | null }>();
  const faults = app.findings.filter(({ severity }) => severity !== "info");
  const hasError = faults.some(({ severity }) => severity === "error");
  const tone = hasError ? "tone-error" : "tone-warning";
  const opensByItself = useOpensByItself(faults.length, hasError, stage);
  const chosen = choice && (choice.topic || choice.app === app.load) ? choice.topic : undefined;
  const topic = chosen === undefined && opensByItself ? "Diagnosis" : chosen;
  const badges = {
    // It comes last in time, and at this end of the row it moves no other button.
    ...(tools.length > 0 && { Tools: tools.length }),
    Diagnosis: app.findings.length > 0 && (
      <span className={faults.length > 0 ? tone : "muted"}>{app.findings.length}</span>
    ),
    Console: app.console.errors > 0 && <span className="tone-error">{app.console.errors}</span>,
    State: app.fed && <span className="tone-warning">{app.fed.toLowerCase()}</span>,
    Model: app.modelInput.tokens > 0 && <Tokens count={app.modelInput.tokens} what="told to the model" unit=" tok" />,
    Sandbox: null,
  };
  return (
    <>
      {topic === "Console" && <AppConsole app={app} />}
      {topic && topic !== "Console" && (
        <aside className="app-sheet stack" aria-label={topic}>
          {topic === "Diagnosis" && <Diagnosis app={app} />}
          {topic === "State" && <StateEditor key={app.call} app={app} />}
          {topic === "Model" && <Model app={app} />}
          {topic === "Sandbox" && <Sandbox app={app} />}
          {topic === "Tools" && tools.map((name) => <OwnTool key={name} app={app.load} name={name} />)}
        </aside>
      )}
      <footer className="app-status">
        <Steps app={app} />
        {Object.entries(badges).map(([name, badge]) => (
          <ToggleButton
            key={name}
            className="segment"
            isSelected={topic === name}
            onChange={(isOn) => setChoice({ app: app.load, topic: isOn ? (name as Topic) : null })}
          >
            {name} {badge}
          </ToggleButton>
        ))}
      </footer>
    </>
  );
}

/** The sheet takes room from the app. So no fault moves a question's buttons, and no warning an app that is in use. */
function useOpensByItself(faults: number, hasError: boolean, stage: Props["stage"]): boolean {
  const [opens, setOpens] = useState(false);
  useLayoutEffect(() => {
    const isAsking = !!stage.current?.querySelector(".app-consent");
    const isInUse = !!stage.current?.querySelector("iframe:hover") || !!stage.current?.contains(document.activeElement);
    setOpens((isOpen) => faults > 0 && (isOpen || (!isAsking && (hasError || !isInUse))));
  }, [faults, hasError, stage]);
  return opens;
}

function Steps({ app }: { app: AppView }) {
  const showsNothing = app.step === "done" && app.findings.some(({ rule }) => NOT_SHOWN.includes(rule));
  const reached = app.step === "done" && !showsNothing ? STEPS.length : STEPS.indexOf(app.step);
  const isStuck = app.halted || showsNothing || app.findings.some(({ rule }) => rule.startsWith("app-no-"));
  return (
    <ol className="app-steps grow" aria-label="The app's start">
      {STEPS.map((step, index) => {
        const state = index < reached ? "done" : index === reached && isStuck ? "failed" : "waiting";
        const Icon = { done: Check, failed: X, waiting: CircleDashed }[state];
        return (
          <li key={step} data-state={state}>
            <Icon size={11} aria-label={state} />
            {step === "done" ? "shown" : step}
          </li>
        );
      })}
    </ol>
  );
}

function Diagnosis({ app }: { app: AppView }) {
  const worstFirst = ["error", "warning", "info"].flatMap((one) =>
    app.findings.filter(({ severity }) => severity === one),
  );
  if (worstFirst.length > 0) return <Findings findings={worstFirst} />;
  return (
    <p className="muted">
      Nothing is wrong so far.{" "}
      {app.copies.length === 0 &&
        "Only the themes and sizes that you have shown were looked at: Side by side tries four at once."}
    </p>
  );
}

function Model({ app: { modelInput } }: { app: AppView }) {
  return (
    <>
      <Section title="Context for the next turn">
        {modelInput.context ? (
          <TextForModel given={modelInput.context} />
        ) : (
          <p className="muted">No ui/update-model-context yet.</p>
        )}
      </Section>
      <Section title="Messages in the user's name">
        {modelInput.messages.length === 0 && <p className="muted">No ui/message yet.</p>}
        {modelInput.messages.map((given, index) => (
          <TextForModel key={index} given={given} />
        ))}
      </Section>
    </>
  );
}

function TextForModel({ given: { text, tokens } }: { given: ModelText }) {
  return (
    <div className="well app-model-text">
      <pre className="grow">{text}</pre>
      <Tokens count={tokens} what="told to the model" unit=" tok" />
    </div>
  );
}

function Sandbox({ app: { frame, uri } }: { app: AppView }) {
  if (!frame) return <p className="muted">The app is not running.</p>;
  const parts = {
    Resource: uri,
    "Its _meta.ui": <JsonText text={frame.meta} />,
    Origin: frame.origin,
    "Content Security Policy": frame.policy.replaceAll("; ", ";\n"),
  };
  return Object.entries(parts).map(([title, text]) => (
    <Section key={title} title={title}>
      <pre>{text}</pre>
    </Section>
  ));
}

/** A tool that the app itself offers to the host. */
function OwnTool({ app, name }: { app: number; name: string }) {
  const [text, setText] = useState("{}");
  const [answer, setAnswer] = useState("");
  const call = async () => {
    const result = await sessions.get(app)?.bridge.callTool({ name, arguments: JSON.parse(text) });
    setAnswer(JSON.stringify(result, null, 2));
  };
  return (
    <div className="stack tight">
      <div className="row">
        <code className="grow truncate">{name}</code>
        <Button onPress={() => attempt(call())}>Call</Button>
      </div>
      <TextArea aria-label={`Arguments of ${name}`} value={text} onChange={setText} />
      {answer && (
        <pre className="well">
          <JsonText text={answer} />
        </pre>
      )}
    </div>
  );
}
