import { create } from "zustand";
import { pickPath } from "../../backend";
import type { CaptureGroup } from "../../generated/api";
import { formatDay } from "../../lib/format";
import { attempt } from "../../state/toasts";
import { showCaptures } from "../timeline/actions";

export const useCapturesDialog = create(() => ({ isOpen: false }));

export const closeCapturesDialog = () => useCapturesDialog.setState({ isOpen: false });

export const openCaptures = (captures: string[] | null) => attempt(showCaptures(captures).then(closeCapturesDialog));

export function openCaptureFile() {
  attempt(pickPath("file").then((path) => path !== null && openCaptures([path])));
}

export const readableIds = ({ captures }: CaptureGroup) =>
  captures.filter(({ problem }) => !problem).map(({ id }) => id);

export function groupName({ current, source, startedAt }: CaptureGroup): string {
  if (source === "cli") return "Command line";
  return current ? "This window" : formatDay(startedAt);
}
