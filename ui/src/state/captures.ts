import { create } from "zustand";
import { pickPath, rpc } from "../backend";
import type { CaptureGroup } from "../generated/api";
import { formatDay } from "../lib/format";
import { showCaptures } from "./timeline";
import { attempt, showToast } from "./toasts";

export const useCapturesDialog = create(() => ({ isOpen: false }));

export const closeCapturesDialog = () => useCapturesDialog.setState({ isOpen: false });

export const openCaptures = (captures: string[] | null) => attempt(showCaptures(captures).then(closeCapturesDialog));

export function openCaptureFile() {
  return attempt(pickPath("file").then((path) => (path === null ? undefined : openCaptures([path]))));
}

export function exportCapture(id: string, server: string) {
  const save = async () => {
    const path = await pickPath("save", `${server.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/-$/, "")}.jsonl`);
    if (path === null) return;
    await rpc("capture_export", { id, path });
    showToast({ severity: "info", message: `Exported to ${path}, with known secrets masked` });
  };
  return attempt(save());
}

export const readableIds = ({ captures }: CaptureGroup) =>
  captures.filter(({ problem }) => !problem).map(({ id }) => id);

export function groupName({ current, imported, source, startedAt, captures }: CaptureGroup): string {
  if (imported) return `Imported: ${captures[0]?.server}`;
  if (source === "cli") return "Command line";
  if (source !== "window") return `${captures[0]?.server}, ${formatDay(startedAt)}`;
  return current ? "This window" : formatDay(startedAt);
}
