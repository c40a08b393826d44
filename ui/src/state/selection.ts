import { create } from "zustand";
import type { Output } from "../backend";
import type { ItemRef, ServerId } from "../generated/api";
import { readViewState, writeViewState } from "./viewState";

/** Rows of the timeline under `filter`: `timeline_page({ filter, offset, limit: count })` returns them. */
export type RowRange = {
  filter: string;
  offset: number;
  count: number;
  firstId: number;
  lastId: number;
};

/** The one selection that every pane shares. */
export type Selection = {
  server: ServerId | null;
  item: ItemRef | null;
  /** The name of one of the server's eval cases. It takes the place of the item. */
  evalCase: string | null;
  /** The id of a timeline row. */
  row: number | null;
  range: RowRange | null;
  /** The timeline's filter. */
  filter: string;
  /** Narrows the item list and the catalog, and highlights stars. */
  search: string;
  /** Which part of the selection the right pane shows. */
  detail: "item" | "message" | "server" | "send";
};

export const useSelection = create<Selection>(() => ({
  server: null,
  item: null,
  evalCase: null,
  row: null,
  range: null,
  filter: "",
  search: "",
  detail: "item",
}));

export function selectServer(server: ServerId | null) {
  useSelection.setState((before) => ({
    server,
    item: before.item?.server === server ? before.item : null,
    evalCase: before.server === server ? before.evalCase : null,
    detail: "server",
  }));
}

export function selectItem(item: ItemRef | null) {
  useSelection.setState(item ? { server: item.server, item, evalCase: null, detail: "item" } : { item });
}

export const selectCase = (server: ServerId, evalCase: string) =>
  useSelection.setState({ server, item: null, evalCase, detail: "item" });

export function selectRow(row: number | null, range: RowRange | null = null) {
  useSelection.setState(row === null ? { row, range } : { row, range, detail: "message" });
}

export const setFilter = (filter: string) => useSelection.setState({ filter, range: null });

export const setSearch = (search: string) => useSelection.setState({ search });

export const itemId = ({ server, kind, key }: ItemRef) => `${server} ${kind} ${key}`;

export const sameItem = (a: ItemRef | null, b: ItemRef | null) =>
  a !== null && b !== null && a.key === b.key && a.server === b.server && a.kind === b.kind;

/** Takes the selection from before a reload, or else the one that the command line asked for. */
export function restoreSelection({ select, server }: Output<"launch">) {
  const before = readViewState<Selection>("selection");
  useSelection.subscribe((selection) => writeViewState("selection", selection));
  if (before) return useSelection.setState(before);
  if (select) selectItem(select);
  else if (server) selectServer(server);
}
