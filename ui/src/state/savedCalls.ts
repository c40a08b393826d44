import { create } from "zustand";
import { pickPath, rpc, useCommand } from "../backend";
import type { ItemRef, SavedCall, ServerId } from "../generated/api";
import { plural } from "../lib/format";
import type { RowRange } from "./selection";
import { showTests } from "./tests";
import { attempt, showToast } from "./toasts";

export type Editing = { server: ServerId; call: SavedCall; isNew: boolean };

/** What the dialog of a saved call is open for, if it is. */
export const useSavedDialog = create<{ editing: Editing | null }>(() => ({ editing: null }));

export const useSavedCalls = () => useCommand("saved_calls", {}, ["calls"]);

export function saveCall({ server, kind, key }: ItemRef, json: string, meta: string | null) {
  const expect = { noError: true, mustFail: false, values: [], maxTokens: null, maxMs: null };
  const call = { name: key, kind, key, arguments: json, meta, expect, keep: {} };
  useSavedDialog.setState({ editing: { server, call, isNew: true } });
}

export const editSaved = (server: ServerId, call: SavedCall) =>
  useSavedDialog.setState({ editing: { server, call, isNew: false } });

/** Runs one saved call, or with null all of a server's, where their verdicts can be seen. */
export function runSaved(server: ServerId, name: string | null) {
  showTests("Saved calls");
  return attempt(rpc("saved_run", { server, name }));
}

export async function exportSaved(server: ServerId, name: string) {
  const path = await pickPath("save", `${name}.calls.json`);
  if (path === null) return;
  const count = await rpc("saved_export", { server, path });
  showToast({ severity: "info", message: `Wrote ${plural(count, "call")} to ${path}. \`merak run\` runs the file.` });
}

export async function importSaved(server: ServerId) {
  const path = await pickPath("file");
  if (path === null) return;
  const count = await rpc("saved_import", { server, path });
  showToast({ severity: "info", message: `Added ${plural(count, "new call")}.` });
}

/** Saves the calls among the timeline's selected rows. */
export async function saveRows({ filter, offset, count }: RowRange) {
  const saved = await rpc("saved_add_rows", { filter, offset, count });
  if (saved > 0) showTests("Saved calls");
  const message = saved > 0 ? `Saved ${plural(saved, "call")}.` : "None of these rows is a call with a reply.";
  showToast({ severity: "info", message });
}

/** From then on the server's saved calls are those of a file, which is made if `isNew`. */
export async function linkSaved(server: ServerId, name: string, isNew: boolean) {
  const path = await (isNew ? pickPath("save", `${name}.calls.json`) : pickPath("file"));
  if (path !== null) await rpc("saved_link", { server, path });
}
