import { create } from "zustand";
import { rpc } from "../backend";
import type { DocumentRef, RecordRef, RowLine } from "../generated/api";
import { stretchOf, withStretch } from "../lib/stretch";
import { uncoverTimeline } from "./layout";
import { type RowRange, selectRow, setFilter, useSelection } from "./selection";
import { attempt } from "./toasts";
import { readViewState, useViewState, writeViewState } from "./viewState";

/** Whether rows stand under their calls and starts, or else strictly in the order of time. */
export const useIsOutline = () => useViewState("timeline-outline", true);

export const useShowsSummary = () => useViewState("timeline-summary", false);

export const useTimelinePosition = () => useViewState<number | "end">("timeline-position", "end");

export function changeFilter(text: string) {
  setFilter(text);
  writeViewState("timeline-position", "end");
}

/** The row whose reply every other selected row's is compared with. */
export const useComparedRow = () =>
  useViewState<{ id: number; title: string; reply: DocumentRef } | null>("compared-row", null);

export const EVERY_ROW = 2 ** 32 - 1;

/** The rows whose calls the sky traces: those that are selected, or else those in the filter's stretch of time. */
export function useTracedRows() {
  const range = useSelection((selection) => selection.range);
  const filter = useSelection(({ filter }) => (stretchOf(filter) ? filter : null));
  if (range) return { filter: range.filter, offset: range.offset, count: range.count };
  return filter === null ? null : { filter, offset: 0, count: EVERY_ROW };
}

/** A request to scroll the timeline to an offset, or to its end. */
export const useScrollRequest = create<{ to: number | "end" | null }>(() => ({ to: null }));

/** Selects a row, and with it the item that it is about. */
export function openRow(id: number, range: RowRange | null = null) {
  selectRow(id, range);
  attempt(
    rpc("timeline_row", { id }).then(({ item }) => {
      if (item && useSelection.getState().row === id) useSelection.setState({ server: item.server, item });
    }),
  );
}

/** Finds a record's row, clearing the filter if that hides it. */
export function revealRecord(record: RecordRef) {
  const reveal = async () => {
    const outline = readViewState<boolean>("timeline-outline") ?? true;
    const locate = (filter: string) => rpc("timeline_locate", { filter, outline, record });
    let found = await locate(useSelection.getState().filter).catch(() => null);
    if (found?.offset == null) {
      found = await locate("");
      if (!found) throw new Error("That message is not on the timeline, which was cleared or shows another capture.");
      setFilter("");
    }
    uncoverTimeline();
    writeViewState("timeline-summary", false);
    openRow(found.id);
    useScrollRequest.setState({ to: found.offset });
  };
  attempt(reveal());
}

/** Shows earlier captures (ids or paths) in place of the live traffic, or with null the live traffic again. */
export async function showCaptures(captures: string[] | null) {
  await rpc("timeline_show", { captures });
  forgetRows();
  useScrollRequest.setState({ to: captures ? 0 : "end" });
}

export async function clearTimeline() {
  await rpc("timeline_clear", {});
  forgetRows();
  useScrollRequest.setState({ to: "end" });
}

/** Ids and times start afresh when the timeline does. */
function forgetRows() {
  selectRow(null);
  setFilter(withStretch(useSelection.getState().filter, null));
  writeViewState("compared-row", null);
}

/** All matches from one row to another in time, whether or not a fold hides them. */
export function rangeBetween(a: RowLine, b: RowLine, filter: string): RowRange {
  const [first, last] = a.place <= b.place ? [a, b] : [b, a];
  return { filter, offset: first.place, count: last.place - first.place + 1, firstId: first.id, lastId: last.id };
}

export const useShareDialog = create(() => ({ isOpen: false }));

export const openShareDialog = () => useShareDialog.setState({ isOpen: true });
