import { useMemo } from "react";
import { nameOf, rpc, useCatalogs, useCommand, useServers } from "../../backend";
import { toggleRestartOnSave } from "../../features/restart-on-save/actions";
import { serverActions } from "../../features/servers/actions";
import type { AppListing, CatalogView, SavedView, ServerView } from "../../generated/api";
import { KINDS } from "../../state/items";
import { restorePanes } from "../../state/layout";
import { actionsOnScreen, type Entry } from "../../state/palette";
import { exportSaved, importSaved, runSaved, useSavedCalls } from "../../state/savedCalls";
import { selectItem, selectServer } from "../../state/selection";
import { isReachable } from "../../state/servers";
import { attempt } from "../../state/toasts";
import { windowEntries } from "./windowEntries";

/** All that the palette can reach: what is on screen first, then servers, items, saved calls and the other actions. */
export function useEntries(): Entry[] {
  const servers = useServers();
  const catalogs = useCatalogs(servers);
  const { data: saved } = useSavedCalls();
  const { data: apps } = useCommand("app_listing", {}, [], { gcTime: 0 });
  return useMemo(
    () => [
      ...actionsOnScreen,
      ...servers.map(({ id, name }) => ({ label: name, context: "server", run: shown(() => selectServer(id)) })),
      ...servers.flatMap((server, index) => itemEntries(server, catalogs[index])),
      ...(apps ?? []).flatMap((app) => appEntry(app, nameOf(servers, app.item.server))),
      ...servers.flatMap((server) => savedEntries(server, saved ?? [])),
      ...servers.flatMap(serverEntries),
      ...windowEntries(servers),
    ],
    [servers, catalogs, saved, apps],
  );
}

const shown = (select: () => void) => () => {
  restorePanes();
  select();
};

function itemEntries({ id: server, name: serverName, state }: ServerView, catalog: CatalogView | undefined): Entry[] {
  if (state !== "connected" || !catalog) return [];
  return catalog.items.map(({ kind, key, name }) => ({
    label: name,
    context: `${serverName} · ${KINDS[kind].one.toLowerCase()}${key === name ? "" : ` · ${key}`}`,
    isCode: true,
    run: shown(() => selectItem({ server, kind, key })),
  }));
}

/** An app that needs arguments is opened from its tool's form. */
function appEntry({ item, needsArguments }: AppListing, context: string): Entry | [] {
  const open = () => {
    selectItem(item);
    attempt(rpc("app_launch", { item }));
  };
  return needsArguments ? [] : { label: `Open the app of ${item.key}`, context, run: shown(open) };
}

function savedEntries(server: ServerView, all: SavedView[]): Entry[] {
  const { id, name } = server;
  const calls = all.filter((saved) => saved.server === id).map(({ call }) => call);
  const runs = calls.map((call) => ({
    label: `Run ${call.name}`,
    context: `${name} · saved call`,
    run: () => runSaved(id, call.name),
  }));
  const runAll = { label: "Run all saved calls", context: name, run: () => runSaved(id, null) };
  const exportAll = { label: "Export saved calls…", context: name, run: () => attempt(exportSaved(id, name)) };
  return calls.length === 0 ? [] : isReachable(server) ? [runAll, ...runs, exportAll] : [exportAll];
}

function serverEntries(server: ServerView): Entry[] {
  const isRemote = server.profile.url !== undefined;
  // The steps of a sign-in show on the server's tab.
  const signing = (command: "sign_in_start" | "sign_out") =>
    shown(() => {
      selectServer(server.id);
      attempt(rpc(command, { server: server.id }));
    });
  const own = [
    {
      label: `Turn restart on save ${server.profile.watchFolder === undefined ? "on" : "off"}`,
      run: () => attempt(toggleRestartOnSave(server)),
    },
    { label: "Import saved calls…", run: () => attempt(importSaved(server.id)) },
    isRemote && { label: "Sign in", run: signing("sign_in_start") },
    isRemote && { label: "Sign out", run: signing("sign_out") },
  ];
  return [...serverActions(server), ...(server.observed ? [] : own)].flatMap((action) =>
    action ? { ...action, context: server.name } : [],
  );
}
