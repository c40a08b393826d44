import { useCatalog } from "../../backend";
import { Button } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { Facts, Section } from "../../components/Section";
import type { CaseReport, EvalCase, ServerView } from "../../generated/api";
import { formatCount, plural } from "../../lib/format";
import { editCase, useEvals } from "../../state/evals";
import { selectItem, useSelection } from "../../state/selection";
import { attempt } from "../../state/toasts";
import { openRunAsChat } from "./actions";
import { RUN_MARKS } from "./CaseRow";
import { describeInterval, describeOther, describeScore } from "./wording";
import "./evals.css";

/** The selected case: the tool that it wants beside those that were chosen instead, and each run. */
export function CasePane() {
  const { server, evals } = useEvals();
  const name = useSelection((selection) => selection.evalCase);
  const evalCase = evals?.cases.find((known) => known.name === name);
  if (!server || !evals) return null;
  if (!evalCase) return <Empty title="This case is gone">Pick another in the Tests view.</Empty>;
  const results = evals.reports.flatMap(({ model, cases }) =>
    cases.filter((result) => result.name === name).map((result) => ({ model, result })),
  );
  return (
    <div className="detail eval-case-pane">
      <header className="row">
        <h2 className="detail-title grow">{evalCase.name}</h2>
        <Button onPress={() => editCase({ server: server.id, case: evalCase, isNew: false })}>Edit…</Button>
      </header>
      <Section title="The user says">
        {evalCase.turns.map((turn, index) => (
          <p key={index} className="prose">
            {turn}
          </p>
        ))}
      </Section>
      <Wanted server={server} evalCase={evalCase} />
      {results[0] && <Confusions server={server} evalCase={evalCase} result={results[0].result} />}
      {results.map(({ model, result }) => (
        <Runs key={model} server={server} model={model} result={result} />
      ))}
    </div>
  );
}

function Wanted({ server, evalCase: { expect, minPassRate } }: { server: ServerView; evalCase: EvalCase }) {
  return (
    <Section title="Wanted">
      {[...(expect.choice ? [expect.choice] : []), ...expect.calls].map(({ tool, arguments: given }, index) => (
        <ToolCard key={index} server={server} tool={tool} given={given} />
      ))}
      {expect.noCall && <p>No call.</p>}
      <Facts
        facts={[
          ["Never", expect.never.join(", ")],
          ["Answer contains", expect.answerContains.map((text) => `“${text}”`).join(", ")],
          ["Most tokens", expect.maxTokens !== null && formatCount(expect.maxTokens)],
          ["Most steps", expect.maxSteps],
          ["Least pass rate", minPassRate < 1 && `${Math.round(minPassRate * 100)}%`],
        ]}
      />
    </Section>
  );
}

function Confusions({ server, evalCase, result }: { server: ServerView; evalCase: EvalCase; result: CaseReport }) {
  const { choice, noCall } = evalCase.expect;
  const chosen = result.eachRun.flatMap(({ verdict, chosen }) => (verdict === "missed" && chosen ? chosen : []));
  const instead = choice || noCall ? [...new Set(chosen)].filter((tool) => tool !== choice?.tool) : [];
  return instead.map((tool) => (
    <Section
      key={tool}
      title={`Chosen in ${chosen.filter((one) => one === tool).length} of ${plural(result.runs, "run")}`}
    >
      <ToolCard server={server} tool={tool} given="{}" />
      <p className="muted">
        {choice
          ? "Say in each description when to use it, or merge the two."
          : "Say in its description when not to use it."}
      </p>
    </Section>
  ));
}

function ToolCard({ server, tool, given }: { server: ServerView; tool: string; given: string }) {
  const item = useCatalog(server).data?.items.find(({ kind, key }) => kind === "tool" && key === tool);
  return (
    <button
      type="button"
      className="eval-tool"
      disabled={!item}
      onClick={() => selectItem({ server: server.id, kind: "tool", key: tool })}
    >
      <code>
        {tool} {given !== "{}" && <span className="muted">{given}</span>}
      </code>
      <span className="muted prose">
        {item ? (item.description ?? "It has no description.") : "It is not listed now."}
      </span>
    </button>
  );
}

function Runs({ server, model, result }: { server: ServerView; model: string; result: CaseReport }) {
  return (
    <Section title={`Runs of ${model}`}>
      {result.runs > 0 && (
        <p className="muted">
          {describeScore(result)} right ({describeInterval(result)})
          {result.lastTime && ` · ${describeOther(result.lastTime, "last time")}`}
        </p>
      )}
      {result.eachRun.length === 0 && <p className="tone-error prose">{result.problems.join("\n")}</p>}
      <div>
        {result.eachRun.map(({ verdict, problem, tokens }, index) => (
          <button
            key={index}
            type="button"
            className="eval-run row"
            title={`Open run ${index + 1} as a chat`}
            onClick={() => attempt(openRunAsChat(server.id, model, result.name, index))}
          >
            <code className={RUN_MARKS[verdict][1]}>{RUN_MARKS[verdict][0]}</code>
            <span className="grow prose">{problem ?? "right"}</span>
            <code className="muted">{formatCount(tokens)} tok</code>
          </button>
        ))}
      </div>
      {result.eachRun.length > 0 && <p className="muted">A run opens as a chat, with its traffic.</p>}
    </Section>
  );
}
