import type { CallView, ItemRef, ServerView } from "../generated/api";
import { useCommand } from "./queries";

const NO_SERVERS: ServerView[] = [];
const NO_CALLS: CallView[] = [];

export const useServers = () => useCommand("servers", {}, ["servers"]).data ?? NO_SERVERS;

export const useServer = (name: string | null) => useServers().find((server) => server.name === name);

/** The latest calls, oldest first. */
export const useCalls = () => useCommand("calls", {}, ["calls"]).data ?? NO_CALLS;

/** Keyed by version and not by topic, so that a long list is not fetched again on each request. */
export const catalogVersion = (server: ServerView | undefined) => [server?.catalogVersion, server?.state];

export function useCatalog(server: ServerView | undefined) {
  return useCommand("catalog", server ? { server: server.name } : null, [], { version: catalogVersion(server) });
}

export function useItem(item: ItemRef) {
  const version = catalogVersion(useServer(item.server));
  return useCommand("item", { item }, [], { version, keepPrevious: true });
}
