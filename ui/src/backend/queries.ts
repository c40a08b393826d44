import {
  keepPreviousData,
  notifyManager,
  type Query,
  QueryClient,
  queryOptions,
  useQuery,
} from "@tanstack/react-query";
import type { Failure, Topic } from "../generated/api";
import { paced } from "./pacing";
import { type Command, type Input, type Output, rpc, subscribe } from "./rpc";
import { together } from "./together";

declare module "@tanstack/react-query" {
  interface Register {
    defaultError: Failure;
    queryMeta: { topics: Topic[] };
  }
}

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: { staleTime: Infinity, gcTime: 30_000, retry: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

// With a timer for each answer, the page would be laid out and painted between two that came together.
const notifications: (() => void)[] = [];
notifyManager.setScheduler((notify) => {
  if (notifications.push(notify) > 1) return;
  setTimeout(() => {
    for (const due of notifications.splice(0)) due();
  });
});

type Options = {
  /** Anything besides the input on which the answer depends, such as a server's `catalogVersion`. */
  version?: unknown;
  /** Keep showing the last answer while the one for a new input loads. */
  keepPrevious?: boolean;
  gcTime?: number;
  /** Rust often keeps its answer back, so no other answer waits for it. */
  isSlow?: boolean;
};

/** The answer to a command, asked again whenever one of `topics` changes. A null input asks nothing. */
export function useCommand<C extends Command>(
  command: C,
  input: Input<C> | null,
  topics: Topic[] = [],
  options: Options = {},
) {
  return useQuery(commandQuery(command, input, topics, options));
}

export function commandQuery<C extends Command>(
  command: C,
  input: Input<C> | null,
  topics: Topic[] = [],
  { version, keepPrevious, gcTime, isSlow }: Options = {},
) {
  return queryOptions<Output<C>>({
    queryKey: [command, input, version],
    queryFn: () => {
      const answer = rpc(command, input as Input<C>);
      return isSlow ? answer : together(answer);
    },
    enabled: input !== null,
    meta: { topics },
    ...(keepPrevious && input !== null && { placeholderData: keepPreviousData }),
    ...(gcTime !== undefined && { gcTime }),
  });
}

/**
 * Refreshes queries as Rust reports changes. A query that is in flight is asked again once it settles: cancelling it
 * would starve it during a burst, and joining it would miss the last change.
 */
export function followTopics(): Promise<void> {
  const cache = queryClient.getQueryCache();
  const overtaken = new WeakSet<object>();
  // By identity, since a search by key would hash that key anew for every query in the cache.
  const refresh = (queries: Pick<Query, "state">[]) => {
    const due = new Set<object>();
    for (const query of queries) (query.state.fetchStatus === "fetching" ? overtaken : due).add(query);
    void queryClient.invalidateQueries({ predicate: (query) => due.has(query) });
  };
  cache.subscribe(({ query }) => {
    if (query.state.fetchStatus === "idle" && overtaken.delete(query)) setTimeout(() => refresh([query]));
  });
  return subscribe(
    paced((topics) =>
      refresh(cache.getAll().filter(({ meta }) => meta?.topics.some((topic) => topics.includes(topic)))),
    ),
  );
}
