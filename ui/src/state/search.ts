import { useEffect, useMemo, useState } from "react";
import { useCatalogs, useCommand, useServers } from "../backend";
import type { ItemRef, NearestTools, NearTool, ServerView } from "../generated/api";
import { useLikenessVersion } from "./embeddings";
import { groupItems, type Listed } from "./items";
import { itemId, useSelection } from "./selection";

/** Typing pauses this long before the request is ranked. */
const PAUSE_MS = 90;

export type Near = Listed & Omit<NearTool, "item">;

/** What the search box has found on all servers. The list, the catalog and the sky show the same. */
export type Found = {
  /** Set if the text is taken as a request: it has several words, or no item holds it. */
  asked: Omit<NearestTools, "tools"> | undefined;
  /** The tools that are most like the request, the best first. */
  nearest: Near[];
  /** The other items that hold every word, those of the server that was selected first. */
  matches: { server: ServerView; listed: Listed[] }[];
  /** All of them, in the order in which keys go through them. */
  items: ItemRef[];
  /** The ranking of the latest text is still to come. */
  isWaiting: boolean;
};

export function useFound(): Found | undefined {
  const text = useSelection(({ search }) => search.trim());
  const servers = useServers();
  const catalogs = useCatalogs(servers);
  const holders = useMemo(() => {
    // Not the selection of the moment, or the list would be reordered under the arrow keys.
    const isFirst = ({ id }: ServerView) => Number(id === serverWhenTyped);
    const all = servers.map((server, index) => ({
      server,
      listed: text ? groupItems(server.id, catalogs[index]?.items ?? [], text).flatMap(({ listed }) => listed) : [],
    }));
    return all.filter(({ listed }) => listed.length).toSorted((a, b) => isFirst(b.server) - isFirst(a.server));
  }, [servers, catalogs, text]);

  const isRequest = text !== "" && (/\s/.test(text) || holders.length === 0);
  const request = useAfterPause(isRequest ? text : "");
  const version = useLikenessVersion();
  const ranked = useCommand("nearest_tools", request ? { request } : null, [], { version, keepPrevious: true });
  const asked = isRequest ? ranked.data : undefined;
  const isWaiting = isRequest && asked?.request !== text && !ranked.isError;

  return useMemo(() => {
    if (!text) return undefined;
    const summaryOf = ({ server, kind, key }: ItemRef) =>
      catalogs[servers.findIndex(({ id }) => id === server)]?.items.find((own) => own.kind === kind && own.key === key);
    const nearest = (asked?.tools ?? []).flatMap((tool) => {
      const summary = summaryOf(tool.item);
      return summary ? [{ ...tool, summary }] : [];
    });
    const near = new Set(nearest.map(({ item }) => itemId(item)));
    const matches = holders
      .map(({ server, listed }) => ({ server, listed: listed.filter(({ item }) => !near.has(itemId(item))) }))
      .filter(({ listed }) => listed.length);
    const items = [...nearest, ...matches.flatMap(({ listed }) => listed)].map(({ item }) => item);
    return { asked, nearest, matches, items, isWaiting };
  }, [text, asked, holders, servers, catalogs, isWaiting]);
}

let serverWhenTyped = useSelection.getState().server;
useSelection.subscribe((now, before) => {
  if (now.search !== before.search) serverWhenTyped = now.server;
});

function useAfterPause(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), text ? PAUSE_MS : 0);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}
