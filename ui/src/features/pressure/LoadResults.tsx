import { Button } from "../../components/Button";
import { Section } from "../../components/Section";
import type { LoadReport } from "../../generated/api";
import { formatCount } from "../../lib/format";
import { revealRecord } from "../../state/timeline";
import { formatLatency, formatRate, Histogram, LineChart } from "./charts";

const KINDS = { ok: "ok", toolError: "tool error", failure: "failure" };

export function LoadResults({ report, capture }: { report: LoadReport; capture: string }) {
  const { requests, errors, perSecond, latencyMs, stretches, replies, recorded } = report;
  if (report.isWarmingUp) return <p className="muted">Warming up…</p>;
  const latency = (milliseconds: number) => (requests > 0 ? formatLatency(milliseconds) : "–");
  const figures = {
    calls: formatCount(requests),
    "a second": formatRate(perSecond),
    errors: formatCount(errors),
    p50: latency(latencyMs.p50),
    p95: latency(latencyMs.p95),
    p99: latency(latencyMs.p99),
    max: latency(latencyMs.max),
  };
  const calls = new Set(replies.groups.map(({ call }) => call));
  const showing = (label: string, seq: number | null) =>
    seq !== null && <Button onPress={() => revealRecord({ capture, seq })}>{label}</Button>;
  return (
    <>
      <dl className="load-figures">
        {Object.entries(figures).map(([name, figure]) => (
          <div key={name} data-figure={name}>
            <dt className="muted">{name}</dt>
            <dd className={name === "errors" && errors > 0 ? "tone-error" : undefined}>{figure}</dd>
          </div>
        ))}
      </dl>
      {report.missedThresholds.map(({ on, message }) => (
        <p key={on} className="tone-error" role="alert">
          Missed: {message}.
        </p>
      ))}
      <div className="load-charts">
        <LineChart
          title="Calls a second"
          stretches={stretches}
          format={formatRate}
          lines={[
            { name: "all", color: "var(--json-key)", read: (stretch) => stretch.perSecond },
            { name: "errors", color: "var(--error)", read: (stretch) => stretch.errorsPerSecond },
          ]}
        />
        <LineChart
          title="Latency"
          stretches={stretches}
          format={formatLatency}
          lines={[
            { name: "p50", color: "var(--json-key)", read: (stretch) => stretch.p50 },
            { name: "p95", color: "var(--json-literal)", read: (stretch) => stretch.p95 },
            { name: "p99", color: "var(--json-number)", read: (stretch) => stretch.p99 },
          ]}
        />
        <Histogram bars={report.histogram} />
      </div>
      {report.warnings.map((warning) => (
        <p key={warning} className="tone-warning">
          {warning}
        </p>
      ))}
      {requests > 0 && (
        <Section title={calls.size === 1 ? `Replies of ${[...calls][0]}` : "Replies"}>
          <p className="load-summary">{replies.summary}</p>
          <ul className="load-replies">
            {replies.groups.map(({ call, kind, value, count }, place) => (
              <li key={place}>
                <code>{formatCount(count)} ×</code>
                <span className={kind === "ok" ? "muted" : "tone-error"}>{KINDS[kind]}</span>
                <code className="truncate" title={value}>
                  {calls.size > 1 && <span className="muted">{call}: </span>}
                  {value}
                </code>
              </li>
            ))}
          </ul>
        </Section>
      )}
      <footer className="row wrap">
        <p className="muted load-sample">{report.sample}</p>
        {showing("Show the slowest", recorded.slowestSeq)}
        {showing("Show the first failure", recorded.firstFailureSeq)}
      </footer>
    </>
  );
}
