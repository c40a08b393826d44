import { rpc, useServer } from "../../backend";
import { Button } from "../../components/Button";
import { Disclosure } from "../../components/Disclosure";
import { FailureCard } from "../../components/Problems";
import type { CheckResult, FindingTally, Outcome } from "../../generated/api";
import { usePaletteAction } from "../../state/palette";
import { attempt } from "../../state/toasts";

const OUTCOMES: { outcome: Outcome; label: string; tone: string }[] = [
  { outcome: "failed", label: "failed", tone: "tone-error" },
  { outcome: "notRun", label: "not run", tone: "tone-warning" },
  { outcome: "passed", label: "passed", tone: "tone-ok" },
  { outcome: "notApplicable", label: "not applicable", tone: "muted" },
];

type Props = { tally: FindingTally; checks: CheckResult[]; host: string | null };

/** What was tested, and the button that tests more. With a host chosen, it also starts the server as that host would. */
export function Checks({ tally: { server, check }, checks, host }: Props) {
  const canCheck = useServer(server)?.observed === null;
  const isRunning = check?.type === "running";
  const start = () => attempt(rpc("check_start", { server, host }));
  usePaletteAction("Check the server", canCheck ? start : undefined);
  const counts = OUTCOMES.map(({ outcome, label }) => ({ label, count: withOutcome(checks, outcome).length }));
  const summary = counts.filter(({ count }) => count > 0).map(({ label, count }) => `${count} ${label}`);
  return (
    <section className="checks" data-state={check?.type}>
      <Disclosure label={<span className="truncate">Checks: {summary.join(", ")}</span>}>
        <dl className="check-list">
          {OUTCOMES.flatMap(({ outcome, label, tone }) =>
            byReason(withOutcome(checks, outcome)).map(([reason, rules]) => (
              <div key={`${outcome} ${reason}`} data-outcome={outcome}>
                <dt className={tone}>{label}</dt>
                <dd className="prose">
                  {reason} <span className="mono muted">{rules.join(", ")}</span>
                </dd>
              </div>
            )),
          )}
        </dl>
      </Disclosure>
      {canCheck && (
        <Button variant={check ? "plain" : "primary"} className="check-start" onPress={start} isPending={isRunning}>
          {isRunning ? "Checking…" : host ? `Check as ${host}` : "Check"}
        </Button>
      )}
      {check?.type === "failed" && <FailureCard failure={check.failure} />}
    </section>
  );
}

const withOutcome = (checks: CheckResult[], outcome: Outcome) => checks.filter((check) => check.outcome === outcome);

function byReason(checks: CheckResult[]): [string, string[]][] {
  const rules = new Map<string, string[]>();
  for (const { reason, rule } of checks) rules.set(reason, [...(rules.get(reason) ?? []), rule]);
  return [...rules];
}
