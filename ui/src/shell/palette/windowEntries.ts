import { addServer } from "../../features/servers/actions";
import type { ServerView } from "../../generated/api";
import { VIEWS } from "../../panes/views/Views";
import { tryCoffee } from "../../state/apps";
import { openCaptureFile, openCaptures, useCapturesDialog } from "../../state/captures";
import { importServers } from "../../state/hosts";
import { restorePanes, showView } from "../../state/layout";
import type { Entry } from "../../state/palette";
import { useSelection } from "../../state/selection";
import { setTheme } from "../../state/theme";
import { clearTimeline } from "../../state/timeline";
import { attempt } from "../../state/toasts";
import { writeViewState } from "../../state/viewState";

const PANES = ["Sidebar", "View", "Timeline", "Details"];
const DETAILS = {
  item: "the item",
  message: "the message",
  server: "the server",
  send: "Send, for a hand-typed frame",
};

/** The actions that belong to no one server. */
export function windowEntries(servers: ServerView[]): Entry[] {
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
    ...VIEWS.map(({ id }) => go(`the ${id} view`, () => showView(id))),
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
