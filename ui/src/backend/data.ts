import { useQuery } from "@tanstack/react-query";
import type { CallView, CatalogView, ItemRef, ServerView } from "../generated/api";
import { commandQuery, queryClient, useCommand } from "./queries";

const NO_SERVERS: ServerView[] = [];
const NO_CALLS: CallView[] = [];

export const serversQuery = commandQuery("servers", {}, ["servers"]);

export const useServers = () => useQuery(serversQuery).data ?? NO_SERVERS;

export const useServer = (name: string | null) => useServers().find((server) => server.name === name);

/** The latest calls, oldest first. */
export const useCalls = () => useCommand("calls", {}, ["calls"]).data ?? NO_CALLS;

/** Keyed by version and not by topic, so that a long list is not fetched again on each request. */
export const catalogVersion = (server: ServerView | undefined) => [server?.capture, server?.catalogVersion];

/** It is connected, and its first list has come. */
export const isListed = ({ state, catalogVersion }: ServerView) => state === "connected" && catalogVersion > 0;

export function catalogQuery(server: ServerView | undefined) {
  const input = server ? { server: server.name } : null;
  return {
    ...commandQuery("catalog", input, [], { version: catalogVersion(server) }),
    // The server's last list stays until the new one comes, so that it does not blink away under the pointer.
    placeholderData: () =>
      queryClient.getQueriesData<CatalogView>({ queryKey: ["catalog", input] }).findLast(([, catalog]) => catalog)?.[1],
  };
}

export const useCatalog = (server: ServerView | undefined) => useQuery(catalogQuery(server));

export function useItem(item: ItemRef) {
  const version = catalogVersion(useServer(item.server));
  return useCommand("item", { item }, [], { version, keepPrevious: true });
}
