import { Check, Circle, Play, TriangleAlert, X } from "lucide-react";
import { Badge } from "../../components/Badge";
import { Button, IconButton } from "../../components/Button";
import { Menu } from "../../components/Menu";
import type { CaseReport, EvalCase, EvalOrder, EvalReport, ServerId } from "../../generated/api";
import { editCase } from "../../state/evals";
import { selectCase, useSelection } from "../../state/selection";
import { acceptDraft, removeCase, runEvals } from "./actions";
import { describeScore, describeWanted } from "./wording";

const STATUS_MARKS = {
  "not run": [Circle, "muted"],
  passed: [Check, "tone-ok"],
  failed: [X, "tone-error"],
  error: [TriangleAlert, "tone-warning"],
} as const;

export const RUN_MARKS = {
  passed: ["●", "tone-ok"],
  missed: ["×", "tone-error"],
  error: ["!", "tone-warning"],
} as const;

/** Past this many, a count reads better than marks. */
const MOST_MARKS = 10;

type Props = {
  server: ServerId;
  evalCase: EvalCase;
  reports: EvalReport[];
  /** Null while nothing can be run. */
  order: EvalOrder | null;
};

export function CaseRow({ server, evalCase, reports, order }: Props) {
  const { name, isDraft } = evalCase;
  const isSelected = useSelection((selection) => selection.server === server && selection.evalCase === name);
  const results = reports.map(({ cases }) => cases.find((result) => result.name === name));
  const status = results[0]?.status ?? "not run";
  const [Mark, tone] = STATUS_MARKS[status];
  return (
    <li className="eval-case row" data-status={status} aria-current={isSelected}>
      <button type="button" onClick={() => selectCase(server, name)}>
        <Mark size={13} className={tone} role="img" aria-label={status} />
        <span className="truncate">
          {isDraft && <Badge tone="warning">draft</Badge>} {name}
        </span>
        <code className="muted truncate">{describeWanted(evalCase)}</code>
        <span className="eval-marks">
          {reports.map(({ model }, index) => (
            <Marks key={model} model={model} result={results[index]} />
          ))}
        </span>
        <span className={`truncate eval-problem ${status === "passed" ? "muted" : tone}`}>
          {results[0]?.problems[0]}
        </span>
      </button>
      {isDraft && <Button onPress={() => acceptDraft(server, evalCase)}>Accept</Button>}
      <IconButton
        icon={Play}
        label={`Run ${name}`}
        isDisabled={!order}
        onPress={() => order && runEvals(server, { ...order, only: name })}
      />
      <Menu
        label={`Actions for ${name}`}
        actions={[
          { label: "Edit…", run: () => editCase({ server, case: evalCase, isNew: false }) },
          { label: isDraft ? "Remove" : "Remove…", run: () => removeCase(server, evalCase), danger: true },
        ]}
      />
    </li>
  );
}

function Marks({ model, result }: { model: string; result: CaseReport | undefined }) {
  if (!result) return <code />;
  const said = `${model}: ${describeScore(result)}`;
  if (result.eachRun.length > MOST_MARKS) return <code title={said}>{describeScore(result)}</code>;
  return (
    <code role="img" aria-label={said} title={said}>
      {Object.entries(RUN_MARKS).map(([verdict, [mark, tone]]) => (
        <span key={verdict} className={tone}>
          {mark.repeat(result.eachRun.filter((run) => run.verdict === verdict).length)}
        </span>
      ))}
    </code>
  );
}
