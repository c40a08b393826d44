import { create } from "zustand";
import { rpc } from "../../backend";
import { askFirst } from "../../components/Dialog";
import type { Action } from "../../components/Menu";
import type { ServerView } from "../../generated/api";
import { selectServer } from "../../state/selection";
import { attempt } from "../../state/toasts";
import { exportCapture } from "../captures/actions";
import { exportServer } from "../hosts/actions";

/** What the server dialog is open for, if it is. */
export const useServerDialog = create<{ editing: ServerView | "new" | null }>(() => ({ editing: null }));

export const addServer = () => useServerDialog.setState({ editing: "new" });

export const editServer = (editing: ServerView) => useServerDialog.setState({ editing });

export const connect = (name: string) => rpc("server_connect", { name });

export const isRunning = ({ state }: ServerView) => state === "connected" || state === "connecting";

/** Whether this window can send to it. A tapped server, an agent's or a recorded one is only read of. */
export const isReachable = ({ state, watching }: ServerView) => state === "connected" && !watching;

export function serverActions(server: ServerView): (Action | false)[] {
  if (server.watching)
    return [{ label: "Export its capture…", run: () => exportCapture(server.capture ?? "", server.name) }];
  const { name, profile } = server;
  const remove = () =>
    askFirst({
      title: `Remove ${name}?`,
      body: "Its profile and its secrets are deleted. Its captures stay.",
      action: "Remove",
      danger: true,
      run: () => rpc("server_remove", { name }),
    });
  return [
    { label: isRunning(server) ? "Restart" : "Connect", run: () => attempt(connect(name)) },
    isRunning(server) && { label: "Disconnect", run: () => attempt(rpc("server_disconnect", { name })) },
    server.state === "connected" && { label: "List again", run: () => attempt(rpc("server_relist", { name })) },
    { label: "Edit…", run: () => editServer(server) },
    !server.saved && {
      label: "Save as a profile",
      run: () => attempt(rpc("server_save", { name, previous: name, profile, secret: [] })),
    },
    { label: "Duplicate", run: () => attempt(rpc("server_duplicate", { name }).then(selectServer)) },
    { label: "Use in a host…", run: () => exportServer(name, false) },
    { label: "Tap in a host…", run: () => exportServer(name, true) },
    { label: "Remove…", run: remove, danger: true },
  ];
}

/** `name`, or `name-2` and so on if a server has it. */
export function unusedName(name: string, servers: { name: string }[]): string {
  let candidate = name;
  for (let suffix = 2; servers.some((server) => server.name === candidate); suffix++) candidate = `${name}-${suffix}`;
  return candidate;
}
