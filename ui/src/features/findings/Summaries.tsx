import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Disclosure } from "../../components/Disclosure";
import { Findings } from "../../components/Problems";
import { Section } from "../../components/Section";
import type { FindingTally, ItemRef, ServerId } from "../../generated/api";
import { plural } from "../../lib/format";
import { useFindings, useItemFindings, useRowFindings, useTallies } from "../../state/findings";
import { restorePanes, showView } from "../../state/layout";
import { SeverityIcon } from "../../widgets/FindingMarks";
import "./findings.css";

const SHOWN_IN_PANE = 3;

/** "1 error, 2 warnings". */
export function describeTally({ errors, warnings, infos }: Pick<FindingTally, "errors" | "warnings" | "infos">) {
  const parts = [
    errors && plural(errors, "error"),
    warnings && plural(warnings, "warning"),
    infos && plural(infos, "note"),
  ];
  return parts.filter(Boolean).join(", ") || "No findings";
}

/** The errors and warnings of some servers. It keeps its size, so that a finding moves nothing beside it. */
export function TallyBadge({ tallies }: { tallies: FindingTally[] }) {
  const sum = (part: "errors" | "warnings") => tallies.reduce((total, tally) => total + tally[part], 0);
  const [errors, warnings] = [sum("errors"), sum("warnings")];
  const count = errors + warnings;
  const tone = errors > 0 ? "error" : warnings > 0 ? "warning" : undefined;
  const soFar = count > 0 ? describeTally({ errors, warnings, infos: 0 }) : "No errors or warnings so far";
  return (
    <span className="tally">
      <Badge tone={tone} title={tallies.length > 0 ? soFar : "Nothing is checked yet"}>
        {tallies.length === 0 ? "–" : count > 99 ? "99+" : count}
      </Badge>
    </span>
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

function Unlisted({ count }: { count: number }) {
  return count > 0 && <p className="muted">And {plural(count, "more finding")}.</p>;
}

export function MessageFindings({ id }: { id: number }) {
  const { findings, total } = useRowFindings([id])(id);
  return (
    <>
      <Findings findings={findings.slice(0, SHOWN_IN_PANE)} />
      {findings.length > SHOWN_IN_PANE && (
        <Disclosure label={plural(total - SHOWN_IN_PANE, "more finding")}>
          <Findings findings={findings.slice(SHOWN_IN_PANE)} />
          <Unlisted count={total - findings.length} />
        </Disclosure>
      )}
    </>
  );
}

/** Goes below the main button, which a finding that arrives must not move from under the pointer. */
export function ItemFindings({ item }: { item: ItemRef }) {
  const { findings, total } = useItemFindings(item);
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
        <Unlisted count={total - findings.length} />
      </Disclosure>
    </div>
  );
}

/** A server's gravest findings, and the way to the rest. */
export function ServerFindings({ server }: { server: ServerId }) {
  const tally = useTallies().find((tally) => tally.server === server);
  const { data } = useFindings(tally && tally.errors + tally.warnings > 0 ? tally : undefined);
  if (!tally || !data) return null;
  const gravest = data.rules
    .filter(({ severity }) => severity !== "info")
    .flatMap(({ findings }) => findings.slice(0, 1));
  const open = () => {
    restorePanes();
    showView("findings");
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
