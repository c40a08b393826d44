import clsx from "clsx";
import { Import } from "lucide-react";
import { memo } from "react";
import { useServers } from "../../backend";
import { AddButton, IconButton } from "../../components/Button";
import { Menu } from "../../components/Menu";
import type { ServerView } from "../../generated/api";
import { useShortcut } from "../../lib/hooks";
import { importServers } from "../../state/hosts";
import { selectServer, useSelection } from "../../state/selection";
import { connect, isRunning } from "../../state/servers";
import { attempt } from "../../state/toasts";
import { ServerCost } from "../../widgets/cost/Costs";
import { ServerDot } from "../../widgets/ServerDot";
import { ServerName } from "../../widgets/ServerName";
import { addServer, serverActions } from "./actions";
import "./servers.css";

const bringIntoSight = (row: HTMLElement | null) => void row?.scrollIntoView({ block: "nearest" });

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
          <ServerRow key={server.id} server={server} isSelected={server.id === selected} />
        ))}
      </ul>
    </div>
  );
}

const ServerRow = memo(({ server, isSelected }: { server: ServerView; isSelected: boolean }) => (
  <li
    className="side-row server-row"
    data-state={server.state}
    aria-current={isSelected}
    ref={isSelected ? bringIntoSight : undefined}
  >
    <button
      type="button"
      className="row grow"
      onClick={() => selectServer(server.id)}
      onDoubleClick={() => isRunning(server) || server.observed || attempt(connect(server.id))}
    >
      <ServerDot server={server} />
      <span className={clsx("grow truncate", !isRunning(server) && "muted")} title={server.name}>
        <ServerName server={server.id} />
      </span>
      <Gist server={server} />
    </button>
    <Menu label={`Actions for ${server.name}`} actions={serverActions(server)} />
  </li>
));

function Gist({ server: { id, state, failure } }: { server: ServerView }) {
  if (state === "connected") return <ServerCost server={id} />;
  if (state === "failed")
    return <code className="server-gist tone-error">{failure?.exit?.replace("signal ", "") ?? "failed"}</code>;
  return state === "connecting" && <span className="server-gist muted">connecting…</span>;
}
