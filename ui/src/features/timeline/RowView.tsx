import {
  AppWindow,
  ArrowLeft,
  ArrowRight,
  ArrowRightLeft,
  Cog,
  Globe,
  Info,
  type LucideIcon,
  Terminal,
  TriangleAlert,
  X,
} from "lucide-react";
import { memo } from "react";
import type { Finding, Row, RowStatus } from "../../generated/api";
import { formatBytes, formatClock, formatCount, formatDuration } from "../../lib/format";
import { serverColor } from "../../lib/theme";
import { RowCost } from "../cost/RowCost";
import { RowMark } from "../findings/Marks";

type Props = {
  row: Row;
  findings: Finding[];
  /** Since the first row of the timeline. */
  seconds: number;
  /** Where the row's bar starts and how long it is, as shares of the time in sight. */
  barStart: number;
  barLength: number;
  isSelected: boolean;
  /** It is about the selected item. */
  isRelated: boolean;
  /** Its place among the matches. */
  offset: number;
  onPick: (offset: number, extend: boolean) => void;
};

export const rowElementId = (id: number) => `timeline-row-${id}`;

export const STATUS_TONES: Partial<Record<RowStatus, "warning" | "error">> = {
  error: "error",
  warning: "warning",
  late: "warning",
  cancelled: "warning",
};

/** Statuses that colour alone would not tell. */
const NAMED: RowStatus[] = ["probe", "cancelled", "late"];

export const RowView = memo((props: Props) => {
  const { row, findings, seconds, barStart, barLength, isSelected, isRelated, offset, onPick } = props;
  const tone = STATUS_TONES[row.status];
  const toneClass = tone ? `tone-${tone}` : "muted";
  const color = serverColor(row.color);
  const [Icon, meaning] = iconOf(row);
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the list box takes the keys
    // biome-ignore lint/a11y/useFocusableInteractive: the list box keeps the focus, and names its active row
    <div
      id={rowElementId(row.id)}
      className="timeline-row"
      role="option"
      aria-selected={isSelected}
      data-status={row.status}
      data-related={isRelated}
      onClick={(event) => onPick(offset, event.shiftKey)}
    >
      <span className="timeline-time muted" title={formatClock(row.time)}>
        {seconds.toFixed(seconds < 1000 ? 3 : seconds < 100_000 ? 1 : 0)}
      </span>
      <span className="timeline-server truncate" style={{ color }}>
        {row.server}
      </span>
      {row.under !== null && <span className="timeline-branch" title="A step of an earlier call" />}
      <Icon size={11} className={toneClass} aria-label={meaning} />
      <span className="grow truncate muted">
        {row.method && <span className={row.status === "probe" ? "" : "timeline-method"}>{row.method} </span>}
        {row.target && <span className="timeline-method">{row.target} </span>}
        {row.steps > 0 && <span className="timeline-steps">+{formatCount(row.steps)}</span>}
        {row.kind === "request" && NAMED.includes(row.status) && <span className={toneClass}>[{row.status}] </span>}
        {tone && row.outcome ? (
          <>
            <span className={toneClass}>{row.outcome}</span> {row.label}
          </>
        ) : (
          <>
            <span className={toneClass}>{row.label}</span>
            {row.label && row.outcome && " · "}
            {row.outcome}
          </>
        )}
      </span>
      <RowMark findings={findings} />
      {(row.duration !== null || row.status === "pending") && (
        <span className="timeline-duration muted">
          {row.duration === null ? "pending" : formatDuration(row.duration)}
        </span>
      )}
      <span className="timeline-size muted">{row.bytes > 0 && formatBytes(row.bytes)}</span>
      <span className="timeline-cost muted">
        <RowCost row={row} />
      </span>
      <span className="timeline-waterfall">
        <span
          style={{
            left: `${barStart * 100}%`,
            width: `${barLength * 100}%`,
            background: tone === "error" ? "var(--error)" : color,
          }}
        />
      </span>
    </div>
  );
});

function iconOf({ kind, channel, direction, status }: Row): [LucideIcon, string] {
  if (channel === "app") return [AppWindow, "app"];
  switch (kind) {
    case "request":
      return direction === "out" ? [ArrowRightLeft, "request"] : [ArrowLeft, "request from the server"];
    case "http":
      return [Globe, "HTTP"];
    case "stray":
      return [TriangleAlert, "stray output"];
    case "stderr":
      return [Terminal, "stderr"];
    case "process":
      return [status === "error" ? X : Cog, "process"];
    case "note":
      return [Info, "note"];
    default:
      return direction === "out" ? [ArrowRight, "sent"] : [ArrowLeft, "received"];
  }
}
