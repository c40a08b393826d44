import { create } from "zustand";
import { rpc } from "../../backend";
import type { ChatId, RecordRef, SavedModel } from "../../generated/api";
import { inTurn } from "../../state/chat";
import { revealRecord, showCaptures } from "../../state/timeline";
import { attempt } from "../../state/toasts";

export const useModelDialog = create<{ editing: SavedModel | "new" | null }>(() => ({ editing: null }));

export const editModel = (editing: SavedModel | "new" | null) => useModelDialog.setState({ editing });

/** With `inPlaceOf`, the index of an earlier message, the chat goes back to that one. */
export const send = (text: string, inPlaceOf: number | null = null) =>
  inTurn(() => rpc("chat_send", { text, inPlaceOf }));

export const retry = () => attempt(inTurn(() => rpc("chat_retry", {})));

export const stop = () => attempt(inTurn(() => rpc("chat_stop", {})));

/** With null, begins a new one. */
export const switchChat = (chat: ChatId | null) => attempt(inTurn(() => rpc("chat_switch", { chat })));

/** Opens a step or a call in the right pane. One from an earlier run of the window brings up its capture. */
export function openRecord(record: RecordRef) {
  const isOnTimeline = async () => (await rpc("timeline_locate", { filter: "", outline: false, record })) !== null;
  const open = async () => {
    if (!(await isOnTimeline())) await showCaptures(null);
    if (!(await isOnTimeline())) await showCaptures([record.capture]);
    revealRecord(record);
  };
  return attempt(open());
}
