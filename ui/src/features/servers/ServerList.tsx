import clsx from "clsx";
import { Import } from "lucide-react";
import { useServers } from "../../backend";
import { AddButton, IconButton } from "../../components/Button";
import { Menu } from "../../components/Menu";
import type { ServerView } from "../../generated/api";
import { useShortcut } from "../../lib/hooks";
import { serverColor } from "../../lib/theme";
import { selectServer, useSelection } from "../../state/selection";
import { attempt } from "../../state/toasts";
import { ServerCost } from "../cost/ServerCost";
import { importServers } from "../hosts/actions";
import { addServer, connect, isRunning, serverActions } from "./actions";
import "./servers.css";

export function ServerList() {
  const servers = useServers();
  const selected = useSelection((selection) => selection.server);
  useShortcut("Mod+n", addServer);
  return (
    <div className="server-list">
      <header className="side-heading">
        <h2 className="eyebrow grow">Servers</h2>
        <IconButton icon={Import} label="Import servers" onPress={importServers} />
        <AddButton label="Add" to="server" onPress={addServer} />
      </header>
      {servers.length === 0 && <p className="side-note">None yet.</p>}
      <ul className="side-list">
        {servers.map((server) => (
          <li
            key={server.name}
            className="side-row server-row"
            data-state={server.state}
            aria-current={server.name === selected}
          >
            <button
              type="button"
              className="row grow"
              onClick={() => selectServer(server.name)}
              onDoubleClick={() => isRunning(server) || attempt(connect(server.name))}
            >
              <ServerDot server={server} />
              <span className={clsx("grow truncate", !isRunning(server) && "muted")} title={server.name}>
                {server.name}
              </span>
              <Gist server={server} />
            </button>
            <Menu label={`Actions for ${server.name}`} actions={serverActions(server)} />
          </li>
        ))}
      </ul>
    </div>
  );
}

export function ServerDot({ server: { state, color } }: { server: ServerView }) {
  const colors = {
    idle: "var(--muted)",
    failed: "var(--error)",
    connecting: serverColor(color),
    connected: serverColor(color),
  };
  return (
    <span
      className={clsx("dot", state !== "connected" && "hollow")}
      style={{ color: colors[state] }}
      role="img"
      aria-label={state}
    />
  );
}

function Gist({ server: { name, state, failure } }: { server: ServerView }) {
  if (state === "connected") return <ServerCost server={name} />;
  if (state === "failed")
    return <code className="server-gist tone-error">{failure?.exit?.replace("signal ", "") ?? "failed"}</code>;
  return state === "connecting" && <span className="server-gist muted">connecting…</span>;
}
