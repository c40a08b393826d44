import { useQuery } from "@tanstack/react-query";
import { serversQuery } from "../backend";
import type { ServerId, ServerView } from "../generated/api";
import { formatClock } from "../lib/format";

/** A recorded run says when it began, wherever another server has its name. */
export function ServerName({ server: id }: { server: ServerId }) {
  const { data } = useQuery({ ...serversQuery, select: (servers) => nameAndStart(servers, id) });
  if (!data) return null;
  return (
    <>
      {data.name}
      {data.since !== null && <span className="muted"> {formatClock(data.since).slice(0, 8)}</span>}
    </>
  );
}

function nameAndStart(servers: ServerView[], id: ServerId) {
  const server = servers.find((server) => server.id === id);
  const hasNamesake = servers.some((other) => other.id !== id && other.name === server?.name);
  return server && { name: server.name, since: hasNamesake ? server.observedSince : null };
}
