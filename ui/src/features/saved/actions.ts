import { create } from "zustand";
import { pickPath, rpc, useCommand } from "../../backend";
import type { ItemRef, SavedCall } from "../../generated/api";
import { plural } from "../../lib/format";
import { restorePanes } from "../../shell/Pane";
import { attempt, showToast } from "../../state/toasts";
import { writeViewState } from "../../state/viewState";

export type Editing = { server: string; call: SavedCall; isNew: boolean };

/** What the dialog of a saved call is open for, if it is. */
export const useSavedDialog = create<{ editing: Editing | null }>(() => ({ editing: null }));

export const useSavedCalls = () => useCommand("saved_calls", {}, ["calls"]);

export function saveCall({ server, kind, key }: ItemRef, json: string, meta: string | null) {
  const call = { name: key, kind, key, arguments: json, meta, expect: { noError: true, values: [], maxTokens: null } };
  useSavedDialog.setState({ editing: { server, call, isNew: true } });
}

export const editSaved = (server: string, call: SavedCall) =>
  useSavedDialog.setState({ editing: { server, call, isNew: false } });

/** Runs one saved call, or with null all of a server's, where their verdicts can be seen. */
export function runSaved(server: string, name: string | null) {
  restorePanes();
  writeViewState("view", "saved");
  attempt(rpc("saved_run", { server, name }));
}

export async function exportSaved(server: string) {
  const path = await pickPath("save", `${server}.calls.json`);
  if (path === null) return;
  const count = await rpc("saved_export", { server, path });
  showToast({ severity: "info", message: `Wrote ${plural(count, "call")} to ${path}. \`merak run\` runs the file.` });
}

export async function importSaved(server: string) {
  const path = await pickPath("file");
  if (path === null) return;
  const count = await rpc("saved_import", { server, path });
  showToast({ severity: "info", message: `Added ${plural(count, "new call")} to ${server}.` });
}
