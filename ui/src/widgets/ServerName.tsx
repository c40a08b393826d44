import { useServers } from "../backend";
import type { ServerId } from "../generated/api";
import { formatClock } from "../lib/format";

/** A recorded run says when it began, wherever another server has its name. */
export function ServerName({ server: id }: { server: ServerId }) {
  const servers = useServers();
  const server = servers.find((server) => server.id === id);
  if (!server) return null;
  const hasNamesake = servers.some((other) => other.id !== id && other.name === server.name);
  return (
    <>
      {server.name}
      {hasNamesake && server.observedSince !== null && (
        <span className="muted"> {formatClock(server.observedSince).slice(0, 8)}</span>
      )}
    </>
  );
}
