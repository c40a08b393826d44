import { type KeyboardEvent, useEffect, useEffectEvent, useLayoutEffect, useMemo, useRef, useState } from "react";
import { rpc } from "../../backend";
import type { Point } from "../../components/Menu";
import type { RowLine, TimelinePage } from "../../generated/api";
import { clamp, moveCursor } from "../../lib/lists";
import { useRowFindings } from "../../state/findings";
import { selectRow, useSelection } from "../../state/selection";
import { openRow, rangeBetween, useScrollRequest } from "../../state/timeline";
import { attempt } from "../../state/toasts";
import { Axis } from "./Axis";
import { RowMenu, rangeAround } from "./RowMenu";
import { type RowHandlers, RowView, rowElementId } from "./RowView";
import { positionShowing, ROW_HEIGHT, scrollScale } from "./scroll";

export type Page = TimelinePage & { filter: string; outline: boolean; offset: number };
type Placed = { row: RowLine; offset: number };
type Props = { page: Page; height: number; position: number | "end"; onMove: (position: number | "end") => void };

/** The rows in sight, held still over a spacer that gives the scroll bar its length. */
export function Rows({ page, height, position: wanted, onMove }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const scale = scrollScale(page.lines, height);
  const position = wanted === "end" ? scale.lastPosition : Math.min(wanted, scale.lastPosition);
  const moveTo = (next: number) => onMove(next >= scale.lastPosition ? "end" : Math.max(0, next));

  // The position leads and the scroll bar follows, so a scroll event that finds the bar where we put it is our own.
  const ownScrollTop = useRef(0);
  // Nor is it the user's when the browser moves the bar because the pane has grown.
  const ownHeight = useRef(0);
  const hasUserScrolled = ({ scrollTop, clientHeight }: HTMLElement) =>
    scrollTop !== ownScrollTop.current && clientHeight === ownHeight.current;
  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;
    const scrollTop = scale.toScrollTop(position);
    const isUserAhead = hasUserScrolled(element) && ownScrollTop.current <= scale.spacer - height;
    if (isUserAhead) return;
    if (Math.abs(element.scrollTop - scrollTop) >= 1) element.scrollTop = scrollTop;
    [ownScrollTop.current, ownHeight.current] = [element.scrollTop, element.clientHeight];
  });
  const onScroll = () => {
    const element = scroller.current as HTMLElement;
    if (!hasUserScrolled(element)) return;
    ownScrollTop.current = element.scrollTop;
    moveTo(scale.toPosition(element.scrollTop));
  };

  // On a scaled list one notch of the wheel would skip pages.
  const onWheel = useEffectEvent((event: WheelEvent) => {
    if (!scale.isScaled) return;
    event.preventDefault();
    moveTo(position + event.deltaY);
  });
  useEffect(() => {
    const element = scroller.current as HTMLElement;
    const listener = (event: WheelEvent) => onWheel(event);
    element.addEventListener("wheel", listener, { passive: false });
    return () => element.removeEventListener("wheel", listener);
  }, []);

  const request = useScrollRequest(({ to }) => to);
  useEffect(() => {
    if (request === null) return;
    useScrollRequest.setState({ to: null });
    const next = request === "end" ? request : positionShowing(request, position, height);
    if (next !== position || request === 0) onMove(next);
  });

  const { row: selected, range, item } = useSelection();
  const { pick, cursor } = useCursor(page);
  const [menu, setMenu] = useState<{ row: RowLine; point: Point } | null>(null);
  const toggle = ({ id, fold }: RowLine) => {
    if (!fold) return;
    // At the end, what unfolds would push the row itself out of sight.
    if (!fold.isOpen && (page.lines + fold.count) * ROW_HEIGHT > height) onMove(position);
    attempt(rpc("timeline_fold", { id, open: !fold.isOpen }));
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const row = page.rows.find(({ id }) => id === selected);
    if (row?.fold && event.key === (row.fold.isOpen ? "ArrowLeft" : "ArrowRight")) toggle(row);
    if (row && ["ContextMenu", "Enter"].includes(event.key)) {
      event.preventDefault();
      const { left, bottom, width } = (
        document.getElementById(rowElementId(row.id)) ?? event.currentTarget
      ).getBoundingClientRect();
      setMenu({ row, point: { x: left + width / 3, y: bottom } });
    }
    if (event.key === "Escape") selectRow(null);
    const from = cursor() ?? Math.ceil(position / ROW_HEIGHT) - 1;
    const offset = moveCursor(event.key, from, page.lines + 1, Math.floor(height / ROW_HEIGHT));
    if (offset === undefined) return;
    event.preventDefault();
    const target = Math.min(offset, page.lines - 1);
    moveTo(positionShowing(target, position, height));
    attempt(pick(target, event.shiftKey));
  };

  // The rows are memoised, so they get handlers that never change.
  const latest = useRef({ pick, toggle });
  latest.current = { pick, toggle };
  const handlers = useMemo((): RowHandlers => {
    const pick = (offset: number, extend: boolean) => {
      scroller.current?.focus();
      attempt(latest.current.pick(offset, extend));
    };
    const openMenu = (row: RowLine, offset: number, point: Point) => {
      if (!rangeAround(row.id)) pick(offset, false);
      setMenu({ row, point });
    };
    return { pick, openMenu, toggle: (row) => latest.current.toggle(row) };
  }, []);

  const first = Math.floor(position / ROW_HEIGHT);
  const count = Math.ceil(((position % ROW_HEIGHT) + height) / ROW_HEIGHT);
  // Until the page for a long jump comes, the nearest rows of the old one stand in, which is calmer than a blank.
  const start = clamp(first - page.offset, 0, Math.max(0, page.rows.length - count + 1));
  const rows = page.rows.slice(start, start + count);
  const findingsOf = useRowFindings(rows.map(({ id }) => id));
  const from = Math.min(...rows.map(({ time }) => time));
  const span = Math.max(1, ...rows.map(({ time, duration }) => time + (duration ?? 0) - from));

  return (
    <>
      <ColumnHeaders from={(from - page.start) / 1000} to={(from + span - page.start) / 1000} />
      {menu && <RowMenu {...menu} filter={page.filter} onClose={() => setMenu(null)} />}
      <div
        ref={scroller}
        className="timeline-rows"
        role="listbox"
        aria-label="Messages"
        aria-activedescendant={selected === null ? undefined : rowElementId(selected)}
        tabIndex={0}
        onScroll={onScroll}
        onKeyDown={onKeyDown}
      >
        <div style={{ height: scale.spacer }}>
          <div className="timeline-window" style={{ height: Math.min(height, scale.spacer) }}>
            <div style={{ marginTop: -(position % ROW_HEIGHT) }}>
              {rows.map((row, index) => (
                <RowView
                  key={row.id}
                  row={row}
                  findings={findingsOf(row.id)}
                  seconds={(row.time - page.start) / 1000}
                  barStart={(row.time - from) / span}
                  barLength={(row.duration ?? (row.status === "pending" ? from + span - row.time : 0)) / span}
                  isSelected={
                    row.id === selected || (range !== null && row.id >= range.firstId && row.id <= range.lastId)
                  }
                  isRelated={row.server === item?.server && row.target === item.key}
                  offset={page.offset + start + index}
                  handlers={handlers}
                />
              ))}
            </div>
          </div>
        </div>
      </div>
    </>
  );
}

function ColumnHeaders({ from, to }: { from: number; to: number }) {
  return (
    <div className="timeline-columns muted">
      <span className="timeline-time">
        <span>Time</span>
      </span>
      <span className="timeline-server">
        <span>Server</span>
      </span>
      <span className="grow">
        <span>Message</span>
      </span>
      <span className="timeline-duration">
        <span>Took</span>
      </span>
      <span className="timeline-size">
        <span>Size</span>
      </span>
      <span className="timeline-cost">
        <span>Tokens</span>
      </span>
      <span className="timeline-waterfall">{to > from && <Axis from={from} to={to} most={2.5} />}</span>
    </div>
  );
}

/** Remembers where the selected row is, and where a range began, also once they have scrolled out of the page. */
function useCursor(page: Page) {
  const last = useRef<{ filter: string; anchor: Placed; head: Placed }>(null);
  const current = () =>
    last.current?.filter === page.filter && last.current.head.row.id === useSelection.getState().row
      ? last.current
      : null;
  const selectedInPage = (): Placed | undefined => {
    const index = page.rows.findIndex(({ id }) => id === useSelection.getState().row);
    const row = page.rows[index];
    return row && { row, offset: page.offset + index };
  };
  return {
    cursor: () => (selectedInPage() ?? current()?.head)?.offset,
    async pick(offset: number, extend: boolean) {
      const { filter, outline } = page;
      const row =
        page.rows[offset - page.offset] ?? (await rpc("timeline_page", { filter, outline, offset, limit: 1 })).rows[0];
      if (!row) return;
      const head = { row, offset };
      const anchor = (extend && (current()?.anchor ?? selectedInPage())) || head;
      last.current = { filter, anchor, head };
      openRow(row.id, anchor.offset === offset ? null : rangeBetween(anchor.row, row, filter));
    },
  };
}
