import { rpc } from "../../backend";
import { Button } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { Menu } from "../../components/Menu";
import { FailureCard } from "../../components/Problems";
import { Select } from "../../components/Select";
import type { EvalOrder, EvalsView as Evals, ServerView } from "../../generated/api";
import { plural } from "../../lib/format";
import { useModels } from "../../state/chat";
import { useEvalChoices, useEvals } from "../../state/evals";
import { showView } from "../../state/layout";
import { connect, isReachable } from "../../state/servers";
import { attempt } from "../../state/toasts";
import { ServerDot } from "../../widgets/ServerDot";
import { TestsBar } from "../../widgets/TestsBar";
import { addCase, linkCases, runEvals, runEvalsWithWrites } from "./actions";
import { CaseRow } from "./CaseRow";
import { Matrix } from "./Matrix";
import { describeInterval, describeOtherBeside, describePlan, describeScore } from "./wording";
import "./evals.css";

type Props = { server: ServerView; order: EvalOrder; evals: Evals };

const RUN_COUNTS = [1, 3, 5, 10, 20, 50].map((runs) => ({ value: String(runs), label: plural(runs, "run") }));

/** One server's cases, with how each model did on them. */
export function EvalsView() {
  const { server, order, evals, error } = useEvals();
  const shown = server && evals && { server, order, evals };
  return (
    <>
      <TestsBar>{shown && <Controls {...shown} />}</TestsBar>
      {error && <FailureCard failure={error} />}
      {!server && <Empty title="No server to test">Add one on the left.</Empty>}
      {shown && <Cases {...shown} />}
    </>
  );
}

function Controls({ server, order, evals }: Props) {
  const [[choices, setChoices], names] = [useEvalChoices(), useModels().map(({ name }) => name)];
  const [model, compared = ""] = order.models;
  if (model === undefined) return <Button onPress={() => showView("chat")}>Add a model in Chat</Button>;
  const others = names.filter((name) => name !== model).map((name) => ({ value: name, label: `against ${name}` }));
  return (
    <>
      <Select
        label="Model"
        value={model}
        options={names.map((name) => ({ value: name, label: name }))}
        onChange={(model) => setChoices({ ...choices, model })}
      />
      {others.length > 0 && (
        <Select
          label="Model to compare with"
          value={compared}
          options={[{ value: "", label: "alone" }, ...others]}
          onChange={(compared) => setChoices({ ...choices, compared })}
        />
      )}
      <Select
        label="Runs of each case"
        value={String(order.runs)}
        options={RUN_COUNTS}
        onChange={(runs) => setChoices({ ...choices, runs: Number(runs) })}
      />
      <MainButton server={server} order={order} evals={evals} />
    </>
  );
}

function MainButton({ server, order, evals }: Props) {
  if (evals.progress) return <Button onPress={() => attempt(rpc("eval_stop", { server: server.id }))}>Stop</Button>;
  if (!isReachable(server)) {
    return (
      <Button isDisabled={server.state === "connecting"} onPress={() => attempt(connect(server.id))}>
        Connect
      </Button>
    );
  }
  return (
    <Button variant="primary" isDisabled={evals.plan.mostRequests === 0} onPress={() => runEvals(server.id, order)}>
      Run all
    </Button>
  );
}

function Cases({ server, order, evals }: Props) {
  const { cases, linkedFile, failure, reports, progress, toolsToDraft } = evals;
  const [model] = order.models;
  const canRun = model !== undefined && isReachable(server) && !progress;
  const draft = canRun &&
    toolsToDraft > 0 && {
      label: `Have ${model} draft ${plural(toolsToDraft, "case")}`,
      run: () => attempt(rpc("eval_draft", { server: server.id, model })),
    };
  if (cases.length === 0 && !linkedFile && !failure && !progress) {
    const action = (
      <>
        <Button onPress={() => addCase(server.id)}>Add a case…</Button>
        {draft && <Button onPress={draft.run}>{draft.label}</Button>}
        <Button onPress={() => attempt(linkCases(server, false))}>Link a file…</Button>
      </>
    );
    return (
      <Empty title={`No evals of ${server.name}`} action={action}>
        A case is what a user would say, with the tool that a model should choose. A chat can be saved as one, too.
      </Empty>
    );
  }
  return (
    <div className="evals" data-running={progress !== null}>
      <header className="row evals-heading">
        <ServerDot server={server} />
        <h3 className="truncate">{server.name}</h3>
        <code className="muted truncate grow" title={linkedFile ?? undefined}>
          {linkedFile?.split(/[\\/]/).at(-1)}
        </code>
        <span className="muted evals-plan">
          {progress
            ? `${progress.done} of ${plural(progress.total, progress.isDrafting ? "draft" : "run")} done`
            : `Run all makes ${describePlan(evals.plan)}`}
        </span>
        <Button onPress={() => addCase(server.id)}>Add a case…</Button>
        <Menu
          label={`More for the evals of ${server.name}`}
          actions={[
            draft,
            canRun &&
              evals.needsResults && {
                label: "Run all, with tools that may write…",
                run: () => runEvalsWithWrites(server, order),
              },
            !linkedFile && { label: "Keep in a new file…", run: () => attempt(linkCases(server, true)) },
            !linkedFile && { label: "Link a file…", run: () => attempt(linkCases(server, false)) },
            !!linkedFile && {
              label: "Unlink the file",
              run: () => attempt(rpc("eval_link", { server: server.id, path: null })),
            },
          ]}
        />
      </header>
      {failure && <FailureCard failure={failure} />}
      <Summary evals={evals} />
      <ul className="eval-cases">
        {cases.map((one) => (
          <CaseRow key={one.name} server={server.id} evalCase={one} reports={reports} order={canRun ? order : null} />
        ))}
      </ul>
      <div className="eval-matrices">
        {reports.map((report) => (
          <Matrix key={report.model} report={report} namesModel={reports.length > 1} />
        ))}
      </div>
    </div>
  );
}

function Summary({ evals: { reports, betweenModels, progress } }: { evals: Evals }) {
  const [report, other] = reports;
  if (!report || report.cases.length === 0) return null;
  const errors = report.cases.reduce((sum, { errors }) => sum + errors, 0);
  const outdated = reports.find(({ cases }) => cases.some(({ isOutdated }) => isOutdated));
  const facts = [
    report.score.runs > 0 ? `runs right (${describeInterval(report.score)})` : "runs judged",
    errors > 0 && `${plural(errors, "run")} could not be judged`,
    report.lastTime && describeOtherBeside(report.score, report.lastTime, "last time"),
    !progress && other && betweenModels && describeOtherBeside(report.score, betweenModels, `with ${other.model}`),
    plural(report.tokens, "token"),
  ];
  return (
    <p className="evals-summary" role="status">
      <strong>{describeScore(report.score)}</strong> <span className="muted">{facts.filter(Boolean).join(" · ")}</span>
      {outdated && (
        <span className="tone-warning">
          {` The tools have changed since${outdated === report ? "" : ` ${outdated.model} ran`}.`}
        </span>
      )}
    </p>
  );
}
