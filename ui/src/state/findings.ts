import { useQuery } from "@tanstack/react-query";
import { useEffect, useId, useMemo, useRef } from "react";
import { commandQuery, rpc, useCommand } from "../backend";
import type { FindingTally, GravestFindings, ItemMark, ItemRef } from "../generated/api";
import { itemId } from "./selection";

const NO_TALLIES: FindingTally[] = [];
const NO_MARKS: ItemMark[] = [];
const NO_FINDINGS: GravestFindings = { findings: [], total: 0 };

// The one query that follows the traffic. It is small, and the others are asked again only when it says so.
const talliesQuery = () => commandQuery("finding_tallies", {}, ["timeline", "servers"], { isSlow: true });

export const useTallies = () => useQuery(talliesQuery()).data ?? NO_TALLIES;

/** Changes when a finding comes, goes or is muted, but not when one is seen again. */
function useVersion() {
  const select = (tallies: FindingTally[]) => tallies.map(({ layout }) => layout).join();
  return useQuery({ ...talliesQuery(), select }).data;
}

export function useFindings(tally: FindingTally | undefined, host: string | null = null) {
  const version = [tally?.layout, tally?.version];
  return useCommand("findings", tally ? { server: tally.server, host } : null, [], {
    version,
    keepPrevious: true,
    gcTime: 0,
  });
}

/** By `itemId`. */
export function useItemMarks(): Map<string, ItemMark> {
  const version = useVersion();
  const { data } = useCommand("item_marks", {}, [], { version, keepPrevious: true, gcTime: 0, isSlow: true });
  // The sky is drawn again for each new map.
  const marks = data?.length ? data : NO_MARKS;
  return useMemo(() => new Map(marks.map((mark) => [itemId(mark), mark])), [marks]);
}

export const describeMark = ({ message, others }: ItemMark) =>
  others > 0 ? `${message}\nAnd ${others} more.` : message;

export function useItemFindings(item: ItemRef): GravestFindings {
  return useCommand("item_findings", { item }, [], { version: useVersion(), gcTime: 0 }).data ?? NO_FINDINGS;
}

/** The findings of timeline rows, the gravest first. */
export function useRowFindings(ids: number[]): (id: number) => GravestFindings {
  // The rows are no part of the key, so that in a burst or a scroll only one question at a time is under way.
  const wanted = JSON.stringify(ids);
  const latest = useRef(ids);
  latest.current = ids;
  const { data, isFetching, isError, refetch } = useQuery({
    queryKey: ["row_findings", useId()],
    queryFn: async () => {
      const ids = latest.current;
      return { asked: JSON.stringify(ids), rows: await rpc("row_findings", { ids }) };
    },
    meta: { topics: ["timeline", "servers"] },
    gcTime: 0,
  });
  const isBehind = !isFetching && !isError && data !== undefined && data.asked !== wanted;
  useEffect(() => {
    if (isBehind) void refetch();
  }, [isBehind, refetch]);
  return (id) => data?.rows.find((row) => row.id === id) ?? NO_FINDINGS;
}
