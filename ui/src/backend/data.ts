import { useQueries, useQuery } from "@tanstack/react-query";
import type { CallView, CatalogView, ItemRef, ServerId, ServerView } from "../generated/api";
import { commandQuery, queryClient, useCommand } from "./queries";

const NO_SERVERS: ServerView[] = [];
const NO_CALLS: CallView[] = [];

export const serversQuery = commandQuery("servers", {}, ["servers"]);

export const useServers = () => useQuery(serversQuery).data ?? NO_SERVERS;

/** Whoever shows one server is not drawn again when another changes. */
export const useServer = (id: ServerId | null) =>
  useQuery({ ...serversQuery, select: (servers) => servers.find((server) => server.id === id) }).data;

export const nameOf = (servers: ServerView[], id: ServerId) => servers.find((server) => server.id === id)?.name ?? "";

export const useServerName = (id: ServerId) =>
  useQuery({ ...serversQuery, select: (servers) => nameOf(servers, id) }).data ?? "";

/** The latest calls, oldest first. */
export const useCalls = () => useCommand("calls", {}, ["calls"]).data ?? NO_CALLS;

/** Keyed by version and not by topic, so that a long list is not fetched again on each request. */
export const catalogVersion = (server: ServerView | undefined) => [server?.run?.capture, server?.catalogVersion];

/** The sky and the costs count it. */
export const isCharted = (server: ServerView) => server.charted && isListed(server);

/** It is connected or only read of, and its first list has come. */
export const isListed = ({ state, observed, catalogVersion }: ServerView) =>
  (state === "connected" || observed !== null) && catalogVersion > 0;

function catalogQuery(server: ServerView | undefined) {
  const input = server ? { server: server.id } : null;
  return {
    ...commandQuery("catalog", input, [], { version: catalogVersion(server) }),
    // The server's last list stays until the new one comes, so that it does not blink away under the pointer.
    placeholderData: () =>
      queryClient.getQueriesData<CatalogView>({ queryKey: ["catalog", input] }).findLast(([, catalog]) => catalog)?.[1],
  };
}

export const useCatalog = (server: ServerView | undefined) => useQuery(catalogQuery(server));

const dataOf = (results: { data: CatalogView | undefined }[]) => results.map(({ data }) => data);

export const useCatalogs = (servers: ServerView[]) =>
  useQueries({ queries: servers.map(catalogQuery), combine: dataOf });

export function useItem(item: ItemRef) {
  const version = catalogVersion(useServer(item.server));
  return useCommand("item", { item }, [], { version, keepPrevious: true });
}
