import { rpc } from "../../backend";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Checkbox } from "../../components/Input";
import { FailureCard } from "../../components/Problems";
import { Section } from "../../components/Section";
import type { FuzzedTool, FuzzReport, Outcome, PressedTool, PressureRun } from "../../generated/api";
import { plural } from "../../lib/format";
import { wholeNumber } from "../../lib/numbers";
import { useViewState } from "../../state/viewState";
import { ServerDot } from "../../widgets/ServerDot";
import { TestsBar } from "../../widgets/TestsBar";
import { FuzzFindingCard } from "./FuzzFindingCard";
import { type Consent, isBusy, type Pressed, startWithConsent, stop, usePressure } from "./pressure";
import { NoTools, NumberField, RunNotes } from "./RunFrame";

const USUAL_SEED = 1;
const USUAL_CALLS = 200;

/** What the user has typed, and the ticks that the user has set or removed, by tool. */
type Choices = { seed: string; calls: string; ticks: [string, boolean][] };

function useChoices({ server, view }: Pressed) {
  const [choices, setChoices] = useViewState<Choices>(`fuzz:${server.id}`, { seed: "", calls: "", ticks: [] });
  const ticks = new Map(choices.ticks);
  const isTicked = ({ name, mayWrite }: PressedTool) => ticks.get(name) ?? !mayWrite;
  return { choices, setChoices, isTicked, ticked: view.tools.filter(isTicked).map(({ name }) => name) };
}

/** Calls a server's tools with edge values and a model's mistakes, and shows what broke. */
export function FuzzView() {
  const { server, pressed, error } = usePressure();
  const hasTools = pressed && pressed.view.tools.length > 0;
  return (
    <>
      <TestsBar>{hasTools && <Controls {...pressed} />}</TestsBar>
      {error && <FailureCard failure={error} />}
      {hasTools ? <Results {...pressed} /> : (pressed || !server) && <NoTools server={server} />}
    </>
  );
}

function Controls(pressed: Pressed) {
  const { server, view } = pressed;
  const { choices, setChoices, ticked } = useChoices(pressed);
  const start = async (consent: Consent) => {
    const seed = wholeNumber(choices.seed, "The seed") ?? USUAL_SEED;
    const calls = wholeNumber(choices.calls, "The budget") ?? USUAL_CALLS;
    const tools = choices.ticks.length > 0 ? ticked : [];
    await rpc("fuzz_start", { server: server.id, plan: { tools, seed, calls, ...consent } });
  };
  return (
    <>
      <NumberField
        label="Seed"
        placeholder={String(USUAL_SEED)}
        value={choices.seed}
        onChange={(seed) => setChoices({ ...choices, seed })}
      />
      <NumberField
        label="Calls a tool"
        placeholder={String(USUAL_CALLS)}
        value={choices.calls}
        onChange={(calls) => setChoices({ ...choices, calls })}
      />
      <Button
        variant={view.fuzz?.isRunning ? "plain" : "primary"}
        isDisabled={!view.fuzz?.isRunning && (isBusy(view) || ticked.length === 0)}
        onPress={() => (view.fuzz?.isRunning ? stop(server, "fuzz") : startWithConsent(pressed, "Fuzz", ticked, start))}
      >
        {view.fuzz?.isRunning ? "Stop" : `Fuzz ${plural(ticked.length, "tool")}`}
      </Button>
    </>
  );
}

function Results(pressed: Pressed) {
  const { server, view } = pressed;
  const { choices, setChoices, isTicked, ticked } = useChoices(pressed);
  const [run, report] = [view.fuzz, view.fuzz?.fuzz];
  const results = new Map(report?.tools.map((tool) => [tool.name, tool]));
  const toggle = (tool: PressedTool) =>
    setChoices({ ...choices, ticks: [...new Map(choices.ticks).set(tool.name, !isTicked(tool))] });
  const areAllOff = ticked.length === 0;
  const toggleAll = () =>
    setChoices({ ...choices, ticks: areAllOff ? [] : view.tools.map(({ name }) => [name, false]) });
  const allOrNone = view.tools.length > 1 && (!areAllOff || view.tools.some(({ mayWrite }) => !mayWrite)) && (
    <Button variant="quiet" onPress={toggleAll}>
      {areAllOff ? "All that only read" : "None"}
    </Button>
  );
  return (
    <div className="pressure stack" data-running={run?.isRunning ?? false}>
      <header className="row">
        <ServerDot server={server} />
        <h3 className="truncate">{server.name}</h3>
        <p className="muted grow truncate pressure-status" role="status">
          {run && describeRun(run)}
        </p>
      </header>
      {!run && (
        <p className="muted">
          Fuzzing calls each ticked tool with values at the edges of its schema and with the mistakes that models make,
          in a connection of its own. Tick a tool that may write only if its data does not matter.
        </p>
      )}
      {view.load?.isRunning && <p className="muted">Fuzzing can start once the load test has ended.</p>}
      {run && <RunNotes run={run} cutShort={report?.cutShort} />}
      {run &&
        report?.findings.map((finding) => (
          <FuzzFindingCard
            key={`${finding.rule} ${finding.seq} ${finding.message}`}
            server={server.id}
            capture={run.capture}
            finding={finding}
          />
        ))}
      <Section title="Tools" aside={allOrNone}>
        <ul className="fuzzed-tools">
          {view.tools.map((tool) => (
            <li key={tool.name}>
              <Checkbox checked={isTicked(tool)} onChange={() => toggle(tool)}>
                <code className="truncate">{tool.name}</code>
                {tool.mayWrite && <Badge>may write</Badge>}
              </Checkbox>
              <ToolResult result={results.get(tool.name)} />
            </li>
          ))}
          {report?.lines.map(({ name, outcome }) => (
            <li key={name}>
              <span className="fuzzed-line">{name}</span>
              <OutcomeText outcome={outcome} />
            </li>
          ))}
        </ul>
      </Section>
    </div>
  );
}

function ToolResult({ result }: { result: FuzzedTool | undefined }) {
  if (!result || isWaiting(result)) return null;
  const { outcome, calls, skipped, gaps } = result;
  return (
    <>
      {skipped ? <span className="muted">skipped</span> : <OutcomeText outcome={outcome} />}
      <span className="muted">{skipped ?? [plural(calls, "call"), ...gaps].join(". ")}</span>
    </>
  );
}

function OutcomeText({ outcome }: { outcome: Outcome }) {
  if (outcome === "passed") return <span className="tone-ok">passed</span>;
  return outcome === "failed" ? (
    <span className="tone-error">failed</span>
  ) : (
    <span className="tone-warning">not judged</span>
  );
}

const isWaiting = ({ calls, skipped, gaps }: FuzzedTool) => calls === 0 && !skipped && gaps.length === 0;

function describeRun({ isRunning, fuzz: report }: PressureRun): string {
  if (!report) return isRunning ? "Connecting…" : "";
  if (isRunning)
    return `Fuzzing ${report.tools.find(isWaiting)?.name ?? "the connection"}… ${countFindings(report)} so far`;
  const calls = report.tools.reduce((sum, tool) => sum + tool.calls, 0);
  const unjudged = report.tools.filter(({ outcome, skipped }) => outcome === "notRun" && !skipped).length;
  const findings = countFindings(report) + (unjudged > 0 ? `, ${unjudged} not judged` : "");
  return [findings, plural(calls, "call"), plural(report.restarts, "restart"), `seed ${report.seed}`].join(" · ");
}

const countFindings = ({ findings }: FuzzReport) =>
  ["error", "warning"]
    .map((wanted) => plural(findings.filter(({ severity }) => severity === wanted).length, wanted))
    .join(", ");
