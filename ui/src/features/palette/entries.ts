import { useQueries } from "@tanstack/react-query";
import { useMemo } from "react";
import { catalogQuery, rpc, useCommand, useServers } from "../../backend";
import type { AppListing, CatalogView, SavedView, ServerView } from "../../generated/api";
import { restorePanes } from "../../shell/Pane";
import { selectItem, selectServer } from "../../state/selection";
import { attempt } from "../../state/toasts";
import { KINDS } from "../catalog/items";
import { exportSaved, importSaved, runSaved, useSavedCalls } from "../saved/actions";
import { isReachable, serverActions } from "../servers/actions";
import { toggleWatch } from "../watch/actions";
import { windowActions } from "./actions";
import { type Entry, offered } from "./registry";

const catalogsOf = (results: { data: CatalogView | undefined }[]) => results.map(({ data }) => data);

/** All that the palette can reach: what is on screen first, then servers, items, saved calls and the other actions. */
export function useEntries(): Entry[] {
  const servers = useServers();
  const catalogs = useQueries({ queries: servers.map(catalogQuery), combine: catalogsOf });
  const { data: saved } = useSavedCalls();
  const { data: apps } = useCommand("app_listing", {}, [], { gcTime: 0 });
  return useMemo(
    () => [
      ...offered,
      ...servers.map(({ name }) => ({ label: name, context: "server", run: shown(() => selectServer(name)) })),
      ...servers.flatMap((server, index) => itemEntries(server, catalogs[index])),
      ...(apps ?? []).flatMap(appEntry),
      ...servers.flatMap((server) => savedEntries(server, saved ?? [])),
      ...servers.flatMap(serverEntries),
      ...windowActions(servers),
    ],
    [servers, catalogs, saved, apps],
  );
}

const shown = (select: () => void) => () => {
  restorePanes();
  select();
};

function itemEntries({ name: server, state }: ServerView, catalog: CatalogView | undefined): Entry[] {
  if (state !== "connected" || !catalog) return [];
  return catalog.items.map(({ kind, key, name }) => ({
    label: name,
    context: `${server} · ${KINDS[kind].one.toLowerCase()}${key === name ? "" : ` · ${key}`}`,
    isCode: true,
    run: shown(() => selectItem({ server, kind, key })),
  }));
}

/** An app that needs arguments is opened from its tool's form. */
function appEntry({ item, needsArguments }: AppListing): Entry | [] {
  const open = () => {
    selectItem(item);
    attempt(rpc("app_launch", { item }));
  };
  return needsArguments ? [] : { label: `Open the app of ${item.key}`, context: item.server, run: shown(open) };
}

function savedEntries(server: ServerView, all: SavedView[]): Entry[] {
  const { name } = server;
  const calls = all.filter((saved) => saved.server === name).map(({ call }) => call);
  const runs = calls.map((call) => ({
    label: `Run ${call.name}`,
    context: `${name} · saved call`,
    run: () => runSaved(name, call.name),
  }));
  const runAll = { label: "Run all saved calls", context: name, run: () => runSaved(name, null) };
  const exportAll = { label: "Export saved calls…", context: name, run: () => attempt(exportSaved(name)) };
  return calls.length === 0 ? [] : isReachable(server) ? [runAll, ...runs, exportAll] : [exportAll];
}

function serverEntries(server: ServerView): Entry[] {
  const isRemote = server.profile.url !== undefined;
  // The steps of a sign-in show on the server's tab.
  const signing = (command: "sign_in_start" | "sign_out") =>
    shown(() => {
      selectServer(server.name);
      attempt(rpc(command, { server: server.name }));
    });
  const own = [
    {
      label: `Turn restart on save ${server.profile.watchFolder === undefined ? "on" : "off"}`,
      run: () => attempt(toggleWatch(server)),
    },
    { label: "Import saved calls…", run: () => attempt(importSaved(server.name)) },
    isRemote && { label: "Sign in", run: signing("sign_in_start") },
    isRemote && { label: "Sign out", run: signing("sign_out") },
  ];
  return [...serverActions(server), ...(server.watching ? [] : own)].flatMap((action) =>
    action ? { ...action, context: server.name } : [],
  );
}
