import type { ServerView } from "../../generated/api";
import { restorePanes } from "../../shell/Pane";
import { VIEWS } from "../../shell/Views";
import { useSelection } from "../../state/selection";
import { setTheme } from "../../state/theme";
import { attempt } from "../../state/toasts";
import { writeViewState } from "../../state/viewState";
import { tryCoffee } from "../apps/actions";
import { openCaptureFile, openCaptures, useCapturesDialog } from "../captures/actions";
import { importServers } from "../hosts/actions";
import { addServer } from "../servers/actions";
import { clearTimeline } from "../timeline/actions";
import type { Entry } from "./registry";

const PANES = ["Sidebar", "View", "Timeline", "Details"];
const DETAILS = {
  item: "the item",
  message: "the message",
  server: "the server",
  send: "Send, for a hand-typed frame",
};

/** The actions that belong to no one server. */
export function windowActions(servers: ServerView[]): Entry[] {
  const go = (label: string, run: () => void): Entry => ({
    label: `Show ${label}`,
    run: () => {
      restorePanes();
      run();
    },
  });
  return [
    { label: "Add a server…", shortcut: "Mod+n", run: addServer },
    { label: "Import servers…", context: "from other hosts", run: importServers },
    { label: "Try the coffee app", run: () => attempt(tryCoffee(servers)) },
    ...VIEWS.map(({ id }) => go(`the ${id} view`, () => writeViewState("view", id))),
    ...Object.entries(DETAILS).map(([detail, label]) =>
      go(label, () => useSelection.setState({ detail: detail as keyof typeof DETAILS })),
    ),
    { label: "Search items", shortcut: "Mod+k", run: () => focus("Search items") },
    { label: "Filter the timeline", shortcut: "Mod+f", run: () => focus("Filter") },
    { label: "Clear the timeline", run: () => attempt(clearTimeline()) },
    { label: "Show live traffic", context: "timeline", run: () => openCaptures(null) },
    { label: "Manage captures…", run: () => useCapturesDialog.setState({ isOpen: true }) },
    { label: "Open a capture file…", run: openCaptureFile },
    { label: "Dark theme", run: () => setTheme("dark") },
    { label: "Light theme", run: () => setTheme("light") },
    { label: "Follow the system's theme", run: () => setTheme("system") },
    ...PANES.map((name) => ({
      label: `Maximise the ${name.toLowerCase()}`,
      context: "pane",
      run: () => writeViewState("maximised", name),
    })),
    { label: "Restore the panes", run: restorePanes },
    { label: "Reset the layout", run: resetLayout },
  ];
}

function focus(label: string) {
  restorePanes();
  // The palette holds the focus until it has closed.
  setTimeout(() => document.querySelector<HTMLElement>(`input[aria-label="${label}"]`)?.focus(), 50);
}

function resetLayout() {
  restorePanes();
  for (const key of ["layout:horizontal", "layout:vertical"]) writeViewState(key, undefined);
  writeViewState("layout-reset", Date.now());
}
