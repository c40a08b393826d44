import { useCalls, useCommand } from "../backend";
import type { CallState, ItemRef } from "../generated/api";
import { itemId, sameItem } from "./selection";
import { useViewState, writeViewState } from "./viewState";

/** An item's calls that have ended, newest first, those of earlier runs included. */
export const useCallHistory = (item: ItemRef) => useCommand("history", { item }, ["calls"]);

const shownKey = (item: ItemRef) => `shown-call:${itemId(item)}`;

/** Has an item's pane show this call of it, until the next one is made. */
export const showCall = (item: ItemRef, id: number | undefined) =>
  writeViewState(shownKey(item), { id, since: Date.now() });

/** The call whose result an item's pane shows. */
export function useShownCall(item: ItemRef) {
  const [shown] = useViewState<{ id?: number; since: number } | null>(shownKey(item), null);
  const calls = useCalls().filter((call) => sameItem(call.item, item));
  const latest = calls.at(-1);
  const isOvertaken = !shown || !latest || latest.state === "pending" || latest.startedAt > shown.since;
  return isOvertaken ? latest : (calls.find(({ id }) => id === shown.id) ?? latest);
}

export const CALL_STATES: Record<CallState, [words: string, tone: string]> = {
  pending: ["waiting", "muted"],
  ok: ["ok", "tone-ok"],
  toolError: ["tool error", "tone-error"],
  rpcError: ["JSON-RPC error", "tone-error"],
  cancelled: ["cancelled", "tone-warning"],
  failed: ["failed", "tone-error"],
};
