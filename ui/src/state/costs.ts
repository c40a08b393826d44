import { useQueries, useQuery } from "@tanstack/react-query";
import { catalogVersion, costQuery, isCharted, useCommand, useServer, useServers } from "../backend";
import type { CatalogCost, DocumentRef, ItemRef, ServerId, ServerView } from "../generated/api";

/** Changes whenever the connected servers' lists do. */
export const catalogsVersion = (servers: ServerView[]) =>
  servers.filter(isCharted).map((server) => [server.id, catalogVersion(server)]);

export const useCatalogsVersion = () => catalogsVersion(useServers());

export const useCatalogCost = (server: ServerId) => useQuery(costQuery(useServer(server))).data;

export type ServerCosts = { server: ServerView; cost: CatalogCost }[];

/** The costs of the connected servers, as far as they are counted yet. */
export function useServerCosts(counts: (server: ServerView) => boolean = isCharted): ServerCosts {
  const servers = useServers().filter(counts);
  const results = useQueries({ queries: servers.map(costQuery) });
  return servers.flatMap((server, at) => {
    const cost = results[at]?.data;
    return cost ? [{ server, cost }] : [];
  });
}

// A list asks for the cost of each of its rows, so each answer is indexed once.
const indexes = new WeakMap<CatalogCost, Map<string, number>>();

export function tokensOf({ kind, key }: ItemRef, cost: CatalogCost | undefined): number | undefined {
  if (!cost) return undefined;
  const index = indexes.get(cost) ?? new Map(cost.items.map((item) => [`${item.kind} ${item.key}`, item.tokens]));
  indexes.set(cost, index);
  return index.get(`${kind} ${key}`);
}

export const useBreakdown = (document: DocumentRef) => useCommand("result_cost", { document }).data;
