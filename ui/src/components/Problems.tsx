import type { ReactNode } from "react";
import type { Failure, Finding, Side } from "../generated/api";
import { Badge } from "./Badge";

export const SIDES: Record<Side, string> = {
  server: "server's fault",
  client: "client's fault",
  network: "network",
  setup: "setup",
  merak: "Merak's fault",
  app: "app's fault",
};

/** What failed, at which step, whose fault it is, and what to do next. */
export function FailureCard({ failure, children }: { failure: Failure; children?: ReactNode }) {
  const { step, exit, side, message, detail, fix } = failure;
  return (
    <div className="problem failure" data-severity="error" role="alert">
      {(step || exit || side) && (
        <div className="row wrap">
          <h3 className="grow tone-error">{step ? `Failed at: ${step}` : "Failed"}</h3>
          {exit && <Badge tone="error">{exit}</Badge>}
          {side && <Badge>{SIDES[side]}</Badge>}
        </div>
      )}
      <p className="prose">{message}</p>
      {detail.length > 0 && <pre className="well">{detail.join("\n")}</pre>}
      {fix && <p className="muted prose">{fix}</p>}
      {children}
    </div>
  );
}

export function Findings({ findings }: { findings: Finding[] }) {
  const distinct = new Map(findings.map((finding) => [`${finding.rule} ${finding.message}`, finding]));
  return Array.from(distinct, ([key, { rule, severity, side, message, fix }]) => (
    <div key={key} className="problem finding" data-severity={severity}>
      <div className="row">
        <code className={`grow truncate tone-${severity}`}>{rule}</code>
        {severity !== "info" && <Badge>{SIDES[side]}</Badge>}
      </div>
      <p className="prose">{message}</p>
      <p className="muted prose">{fix}</p>
    </div>
  ));
}
