import { type KeyboardEvent, useCallback, useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import { rpc } from "../../backend";
import type { TimelinePage } from "../../generated/api";
import { clamp, moveCursor } from "../../lib/lists";
import { selectRow, useSelection } from "../../state/selection";
import { attempt } from "../../state/toasts";
import { useRowFindings } from "../findings/data";
import { openRow, type Placed, rangeBetween, useScrollRequest } from "./actions";
import { RowView, rowElementId } from "./RowView";
import { positionShowing, ROW_HEIGHT, scrollScale } from "./scroll";

type Page = TimelinePage & { filter: string; offset: number };
type Props = { page: Page; height: number; position: number | "end"; onMove: (position: number | "end") => void };

/** The rows in sight, held still over a spacer that gives the scroll bar its length. */
export function Rows({ page, height, position: wanted, onMove }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const scale = scrollScale(page.matched, height);
  const position = wanted === "end" ? scale.lastPosition : Math.min(wanted, scale.lastPosition);
  const moveTo = (next: number) => onMove(next >= scale.lastPosition ? "end" : Math.max(0, next));

  // The position leads and the scroll bar follows, so a scroll event that finds the bar where we put it is our own.
  const ownScrollTop = useRef(0);
  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;
    const scrollTop = scale.toScrollTop(position);
    const isUserAhead = element.scrollTop !== ownScrollTop.current && ownScrollTop.current <= scale.spacer - height;
    if (isUserAhead) return;
    if (Math.abs(element.scrollTop - scrollTop) >= 1) element.scrollTop = scrollTop;
    ownScrollTop.current = element.scrollTop;
  });
  const onScroll = () => {
    const { scrollTop } = scroller.current as HTMLElement;
    if (scrollTop === ownScrollTop.current) return;
    ownScrollTop.current = scrollTop;
    moveTo(scale.toPosition(scrollTop));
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
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Escape") selectRow(null);
    const from = cursor() ?? Math.ceil(position / ROW_HEIGHT) - 1;
    const offset = moveCursor(event.key, from, page.matched + 1, Math.floor(height / ROW_HEIGHT));
    if (offset === undefined) return;
    event.preventDefault();
    const target = Math.min(offset, page.matched - 1);
    moveTo(positionShowing(target, position, height));
    attempt(pick(target, event.shiftKey));
  };

  const latestPick = useRef(pick);
  latestPick.current = pick;
  const onPick = useCallback((offset: number, extend: boolean) => {
    scroller.current?.focus();
    attempt(latestPick.current(offset, extend));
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
                onPick={onPick}
              />
            ))}
          </div>
        </div>
      </div>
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
      const { filter } = page;
      const row = page.rows[offset - page.offset] ?? (await rpc("timeline_page", { filter, offset, limit: 1 })).rows[0];
      if (!row) return;
      const head = { row, offset };
      const anchor = (extend && (current()?.anchor ?? selectedInPage())) || head;
      last.current = { filter, anchor, head };
      openRow(row.id, anchor.offset === offset ? null : rangeBetween(anchor, head, filter));
    },
  };
}
