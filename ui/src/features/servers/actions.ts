import { create } from "zustand";
import { rpc } from "../../backend";
import type { Action } from "../../components/Menu";
import type { ServerView } from "../../generated/api";
import { exportCapture } from "../../state/captures";
import { askFirst } from "../../state/confirmation";
import { exportServer } from "../../state/hosts";
import { selectServer } from "../../state/selection";
import { connect, isRunning, restartVerb } from "../../state/servers";
import { attempt } from "../../state/toasts";

/** What the server dialog is open for, if it is. */
export const useServerDialog = create<{ editing: ServerView | "new" | null }>(() => ({ editing: null }));

export const addServer = () => useServerDialog.setState({ editing: "new" });

export const editServer = (editing: ServerView) => useServerDialog.setState({ editing });

export function serverActions(server: ServerView): (Action | false)[] {
  if (server.observed)
    return [{ label: "Export its capture…", run: () => exportCapture(server.run?.capture ?? "", server.name) }];
  const { id, name, profile } = server;
  const remove = () =>
    askFirst({
      title: `Remove ${name}?`,
      body: "Its profile, secrets, history, saved calls and evals are deleted. Its captures stay, and so do the files of tests that it is linked to.",
      action: "Remove",
      danger: true,
      run: () => rpc("server_remove", { server: id }),
    });
  return [
    { label: isRunning(server) ? restartVerb(server) : "Connect", run: () => attempt(connect(id)) },
    isRunning(server) && { label: "Disconnect", run: () => attempt(rpc("server_disconnect", { server: id })) },
    isRunning(server) && {
      label: "List again",
      run: () => attempt(rpc("server_relist", { server: id })),
      isDisabled: server.state !== "connected",
    },
    { label: "Edit…", run: () => editServer(server) },
    !server.saved && {
      label: "Save as a profile",
      run: () => attempt(rpc("server_save", { server: id, name, profile, secret: [] })),
    },
    { label: "Duplicate", run: () => attempt(rpc("server_duplicate", { server: id }).then(selectServer)) },
    { label: "Use in a host…", run: () => exportServer(id, false) },
    { label: "Tap in a host…", run: () => exportServer(id, true) },
    { label: "Remove…", run: remove, danger: true },
  ];
}
