import { queryOptions, useQueries, useQuery } from "@tanstack/react-query";
import type { CallView, CatalogView, ItemRef, ServerId, ServerView } from "../generated/api";
import { commandQuery, queryClient, useCommand } from "./queries";
import { rpc } from "./rpc";
import { together } from "./together";

const NO_SERVERS: ServerView[] = [];
const NO_CALLS: CallView[] = [];

export const serversQuery = queryOptions({
  ...commandQuery("servers", {}, ["servers"]),
  queryFn: () => together(rpc("servers", {}).then(withTheirLists)),
});

/** So a server is drawn in one go, and its last list does not blink away under the pointer before the new one comes. */
async function withTheirLists(servers: ServerView[]) {
  for (const server of servers.filter(isListed)) void queryClient.prefetchQuery(costQuery(server));
  await Promise.all(servers.map((server) => queryClient.prefetchQuery(catalogQuery(server))));
  return servers;
}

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

const catalogQuery = (server: ServerView | undefined) =>
  commandQuery("catalog", server ? { server: server.id } : null, [], { version: catalogVersion(server) });

export const costQuery = (server: ServerView | undefined) =>
  commandQuery("catalog_cost", server && isListed(server) ? { server: server.id } : null, [], {
    version: catalogVersion(server),
  });

export const useCatalog = (server: ServerView | undefined) => useQuery(catalogQuery(server));

const dataOf = (results: { data: CatalogView | undefined }[]) => results.map(({ data }) => data);

export const useCatalogs = (servers: ServerView[]) =>
  useQueries({ queries: servers.map(catalogQuery), combine: dataOf });

export function useItem(item: ItemRef) {
  const version = catalogVersion(useServer(item.server));
  return useCommand("item", { item }, [], { version, keepPrevious: true });
}
