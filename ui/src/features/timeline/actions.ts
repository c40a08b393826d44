import { create } from "zustand";
import { rpc } from "../../backend";
import type { RecordRef, Row } from "../../generated/api";
import { restorePanes } from "../../shell/Pane";
import { type RowRange, selectRow, setFilter, useSelection } from "../../state/selection";
import { attempt } from "../../state/toasts";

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
    let found = await rpc("timeline_locate", { filter: useSelection.getState().filter, record }).catch(() => null);
    if (found?.offset == null) {
      found = await rpc("timeline_locate", { filter: "", record });
      if (!found) throw new Error("That message is not on the timeline, which was cleared or shows another capture.");
      setFilter("");
    }
    restorePanes();
    openRow(found.id);
    useScrollRequest.setState({ to: found.offset });
  };
  attempt(reveal());
}

/** Shows earlier captures (ids or paths) in place of the live traffic, or with null the live traffic again. */
export async function showCaptures(captures: string[] | null) {
  await rpc("timeline_show", { captures });
  selectRow(null);
  useScrollRequest.setState({ to: captures ? 0 : "end" });
}

export async function clearTimeline() {
  await rpc("timeline_clear", {});
  selectRow(null);
  useScrollRequest.setState({ to: "end" });
}

export type Placed = { row: Row; offset: number };

export function rangeBetween(a: Placed, b: Placed, filter: string): RowRange {
  const [first, last] = a.offset <= b.offset ? [a, b] : [b, a];
  return {
    filter,
    offset: first.offset,
    count: last.offset - first.offset + 1,
    firstId: first.row.id,
    lastId: last.row.id,
  };
}
