import { QueryObserver, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { commandQuery, queryClient, serversQuery, useCommand } from "../../backend";
import { useCatalogsVersion } from "../../state/costs";
import { likenessVersionOf, useLikenessVersion } from "../../state/embeddings";
import type { Mode } from "./chart";

const OPTIONS = { keepPrevious: true, gcTime: 0, isSlow: true };

const placesQuery = (mode: Mode, version: unknown) =>
  commandQuery("sky", mode === "flow" ? null : { arrangement: mode }, [], { version, ...OPTIONS });

/** The stars, lines and regions as Rust lays them out. */
export function useLayout(mode: Mode) {
  const placed = useQuery(placesQuery(mode, useLikenessVersion()));
  const version = useCatalogsVersion();
  const flow = useCommand("sky_flow", mode === "flow" ? {} : null, ["timeline"], { version, ...OPTIONS });

  // Asked before the page draws new lists and not afterwards, so that Rust lays them out meanwhile.
  useEffect(() => {
    if (mode === "flow") return;
    return new QueryObserver(queryClient, { ...serversQuery, notifyOnChangeProps: ["data"] }).subscribe(({ data }) => {
      if (data) void queryClient.prefetchQuery(placesQuery(mode, likenessVersionOf(data)));
    });
  }, [mode]);
  return mode === "flow" ? flow : placed;
}
