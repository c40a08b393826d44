import {
  AppWindow,
  ArrowLeft,
  ArrowRight,
  ArrowRightLeft,
  ChevronDown,
  ChevronRight,
  Cog,
  Ellipsis,
  Globe,
  Info,
  type LucideIcon,
  MessageSquare,
  Terminal,
  TriangleAlert,
  X,
} from "lucide-react";
import { type MouseEvent, memo } from "react";
import type { Point } from "../../components/Menu";
import type { Fold, GravestFindings, Row, RowLine, RowStatus } from "../../generated/api";
import { formatBytes, formatClock, formatCount, formatDuration, plural } from "../../lib/format";
import { RowCost } from "../../widgets/cost/Costs";
import { RowMark } from "../../widgets/FindingMarks";
import { colorOf, Party } from "./Party";

type Props = {
  row: RowLine;
  findings: GravestFindings;
  /** Since the first row of the timeline. */
  seconds: number;
  /** Where the row's bar starts and how long it is, as shares of the time in sight. */
  barStart: number;
  barLength: number;
  isSelected: boolean;
  /** It is about the selected item. */
  isRelated: boolean;
  /** Its place among the lines. */
  offset: number;
  handlers: RowHandlers;
};

export type RowHandlers = {
  pick: (offset: number, extend: boolean) => void;
  toggle: (row: RowLine) => void;
  openMenu: (row: RowLine, offset: number, point: Point) => void;
};

export const rowElementId = (id: number) => `timeline-row-${id}`;

export const STATUS_TONES: Partial<Record<RowStatus, "warning" | "error">> = {
  error: "error",
  warning: "warning",
  late: "warning",
  cancelled: "warning",
};

/** Statuses that colour alone would not tell. */
const NAMED: RowStatus[] = ["cancelled", "late"];

export const RowView = memo((props: Props) => {
  const { row, findings, seconds, barStart, barLength, isSelected, isRelated, offset, handlers } = props;
  const { fold } = row;
  const tone = STATUS_TONES[row.status];
  const party = { name: row.serverName, origin: row.origin, color: row.color, isModel: row.kind === "model" };
  // A start that begins with a request shows that request while it is open, or if that went wrong.
  const isHeading = fold?.kind === "start" && (row.kind !== "request" || !(fold.isOpen || tone));
  const openMenu = (event: MouseEvent) => {
    event.preventDefault();
    event.stopPropagation();
    handlers.openMenu(row, offset, { x: event.clientX, y: event.clientY });
  };
  const toggle = (event: MouseEvent) => {
    event.stopPropagation();
    handlers.toggle(row);
  };
  const Chevron = fold?.isOpen ? ChevronDown : ChevronRight;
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
      data-depth={row.depth}
      data-open={fold?.isOpen}
      onClick={(event) => handlers.pick(offset, event.shiftKey)}
      onContextMenu={openMenu}
    >
      <span className="timeline-time muted" title={formatClock(row.time)}>
        {seconds.toFixed(seconds < 1000 ? 3 : seconds < 100_000 ? 1 : 0)}
      </span>
      <Party {...party} />
      <span className="timeline-message grow" style={{ paddingLeft: row.depth * 14 }}>
        <span className="timeline-fold muted" aria-hidden="true" onClick={fold ? toggle : undefined}>
          {fold ? <Chevron size={12} /> : row.depth > 0 && <span className="timeline-branch" />}
        </span>
        {isHeading ? <StartWords row={row} fold={fold} /> : <Words row={row} />}
        <RowMark {...findings} />
        <span className="timeline-more muted" aria-hidden="true" title="Actions" onClick={openMenu}>
          <Ellipsis size={13} />
        </span>
      </span>
      {!isHeading && (
        <>
          <span className="timeline-duration muted">
            {row.duration !== null ? formatDuration(row.duration) : row.status === "pending" && "pending"}
          </span>
          <span className="timeline-size muted">
            {row.bytes > 0 && fold?.kind !== "stderr" && formatBytes(row.bytes)}
          </span>
          <span className="timeline-cost muted">
            <RowCost row={row} />
          </span>
          <span className="timeline-waterfall">
            <span
              style={{
                left: `${barStart * 100}%`,
                width: `${barLength * 100}%`,
                background: tone === "error" ? "var(--error)" : colorOf(party),
              }}
            />
          </span>
        </>
      )}
    </div>
  );
});

function StartWords({ row: { kind, label, outcome }, fold }: { row: RowLine; fold: Fold }) {
  const why = kind === "note" ? label : kind === "process" ? `started: ${label}` : "connected";
  return (
    <span className="timeline-start grow muted">
      <span className="truncate">
        {why}
        {kind === "note" && outcome && ` · ${outcome}`}
      </span>
      {fold.hasError && <span className="tone-error"> · with an error</span>}
      <span> · {plural(fold.total + 1, "message")}</span>
    </span>
  );
}

function Words({ row }: { row: RowLine }) {
  const { kind, method, target, label, outcome, status, fold } = row;
  const tone = STATUS_TONES[status];
  const toneClass = tone ? `tone-${tone}` : "muted";
  const [Icon, meaning] = iconOf(row);
  // A call that has its steps right under it need not count them.
  const countsSteps = row.steps > 0 && kind !== "model" && !fold?.isOpen;
  const isBlock = fold?.kind === "stderr" && !fold.isOpen;
  return (
    <>
      <Icon size={11} className={toneClass} aria-label={meaning} />
      <span className="timeline-words grow truncate muted">
        {isBlock && `stderr, ${plural(fold.count + 1, "line")}: `}
        {method && kind !== "stderr" && <span className={status === "probe" ? "" : "timeline-method"}>{method} </span>}
        {target && kind !== "model" && <span className="timeline-method">{target} </span>}
        {countsSteps && <span className="timeline-steps">+{formatCount(row.steps)}</span>}
        {kind === "request" && NAMED.includes(status) && outcome !== status && (
          <span className={toneClass}>[{status}] </span>
        )}
        {tone && outcome ? (
          <>
            <span className={toneClass}>{outcome}</span> {label}
          </>
        ) : (
          <>
            <span className={toneClass}>{label}</span>
            {label && outcome && " · "}
            {outcome}
          </>
        )}
      </span>
    </>
  );
}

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
    case "model":
      return [MessageSquare, "request to a model"];
    case "note":
      return [Info, "note"];
    default:
      return direction === "out" ? [ArrowRight, "sent"] : [ArrowLeft, "received"];
  }
}
