import { CircleX, Info, TriangleAlert } from "lucide-react";
import type { GravestFindings, ItemMark, Severity } from "../generated/api";
import { describeMark } from "../state/findings";

const ICONS = { error: CircleX, warning: TriangleAlert, info: Info };

export function SeverityIcon({ severity, size = 13 }: { severity: Severity; size?: number }) {
  const Icon = ICONS[severity];
  return <Icon size={size} className={severity === "info" ? "muted" : `tone-${severity}`} aria-label={severity} />;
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
export function RowMark({ findings, total }: GravestFindings) {
  const [first] = findings;
  if (!first || first.severity === "info") return null;
  const title = findings.slice(0, 5).map(({ message }) => message);
  return (
    <span className={`row-mark tone-${first.severity}`} title={title.join("\n")}>
      <SeverityIcon severity={first.severity} size={11} />
      <span className="row-mark-rule">
        {first.rule}
        {total > 1 && ` +${total - 1}`}
      </span>
    </span>
  );
}
