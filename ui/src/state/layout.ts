import { readViewState, useViewState, writeViewState } from "./viewState";

export const useMaximised = () => useViewState<string | null>("maximised", null);

/** Brings back the other panes, for an action whose outcome shows in one of them. */
export const restorePanes = () => writeViewState("maximised", null);

/** Brings the timeline into sight. If it is the one that is maximised, it stays so. */
export function uncoverTimeline() {
  if (readViewState("maximised") !== "Timeline") restorePanes();
}

export const showView = (id: string) => writeViewState("view", id);
