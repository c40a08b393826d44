import { CircleX, Info, TriangleAlert } from "lucide-react";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Disclosure } from "../../components/Disclosure";
import { Findings } from "../../components/Problems";
import { Section } from "../../components/Section";
import type { Finding, FindingTally, ItemMark, ItemRef, Severity } from "../../generated/api";
import { formatCount, plural } from "../../lib/format";
import { restorePanes } from "../../shell/Pane";
import { writeViewState } from "../../state/viewState";
import { describeMark, useFindings, useItemFindings, useRowFindings, useTallies } from "./data";
import "./findings.css";

const ICONS = { error: CircleX, warning: TriangleAlert, info: Info };
const SHOWN_IN_PANE = 3;

export function SeverityIcon({ severity, size = 13 }: { severity: Severity; size?: number }) {
  const Icon = ICONS[severity];
  return <Icon size={size} className={severity === "info" ? "muted" : `tone-${severity}`} aria-label={severity} />;
}

/** "1 error, 2 warnings". */
export function describeTally({ errors, warnings, infos }: Omit<FindingTally, "server" | "layout" | "version">) {
  const parts = [
    errors && plural(errors, "error"),
    warnings && plural(warnings, "warning"),
    infos && plural(infos, "note"),
  ];
  return parts.filter(Boolean).join(", ") || "No findings";
}

/** The errors and warnings of some servers. Nothing where there are none. */
export function TallyBadge({ tallies }: { tallies: FindingTally[] }) {
  const sum = (part: "errors" | "warnings") => tallies.reduce((total, tally) => total + tally[part], 0);
  const [errors, warnings] = [sum("errors"), sum("warnings")];
  if (errors + warnings === 0) return null;
  return (
    <Badge tone={errors > 0 ? "error" : "warning"} title={describeTally({ errors, warnings, infos: 0 })}>
      {formatCount(errors + warnings)}
    </Badge>
  );
}

export function FindingsTab() {
  return (
    <>
      Findings
      <TallyBadge tallies={useTallies()} />
    </>
  );
}

export function ItemMarkIcon({ mark }: { mark: ItemMark | undefined }) {
  if (!mark) return null;
  return (
    <span className="row-mark" title={describeMark(mark)}>
      <SeverityIcon severity={mark.severity} size={11} />
    </span>
  );
}

/** On a timeline row: the rule of its gravest finding. */
export function RowMark({ findings }: { findings: Finding[] }) {
  const [first] = findings;
  if (!first || first.severity === "info") return null;
  const title = findings.slice(0, 5).map(({ message }) => message);
  return (
    <span className={`row-mark tone-${first.severity}`} title={title.join("\n")}>
      <SeverityIcon severity={first.severity} size={11} />
      <span className="row-mark-rule">
        {first.rule}
        {findings.length > 1 && ` +${findings.length - 1}`}
      </span>
    </span>
  );
}

export function MessageFindings({ id }: { id: number }) {
  const findings = useRowFindings([id])(id);
  return (
    <>
      <Findings findings={findings.slice(0, SHOWN_IN_PANE)} />
      {findings.length > SHOWN_IN_PANE && (
        <Disclosure label={plural(findings.length - SHOWN_IN_PANE, "more finding")}>
          <Findings findings={findings.slice(SHOWN_IN_PANE)} />
        </Disclosure>
      )}
    </>
  );
}

/** Goes below the main button, which a finding that arrives must not move from under the pointer. */
export function ItemFindings({ item }: { item: ItemRef }) {
  const findings = useItemFindings(item);
  const [first] = findings;
  if (!first) return null;
  const label = (
    <>
      <SeverityIcon severity={first.severity} size={12} />
      <span className="truncate">{[...new Set(findings.map(({ rule }) => rule))].join(", ")}</span>
    </>
  );
  return (
    <div className="item-findings">
      <Disclosure label={label}>
        <Findings findings={findings} />
      </Disclosure>
    </div>
  );
}

/** A server's gravest findings, and the way to the rest. */
export function ServerFindings({ server }: { server: string }) {
  const tally = useTallies().find((tally) => tally.server === server);
  const { data } = useFindings(tally);
  if (!tally || !data || tally.errors + tally.warnings === 0) return null;
  const gravest = data.rules
    .filter(({ severity }) => severity !== "info")
    .flatMap(({ findings }) => findings.slice(0, 1));
  const open = () => {
    restorePanes();
    writeViewState("view", "findings");
  };
  return (
    <Section
      title={describeTally(tally)}
      aside={
        <Button variant="quiet" onPress={open}>
          Show all
        </Button>
      }
    >
      <Findings findings={gravest.slice(0, SHOWN_IN_PANE)} />
    </Section>
  );
}
