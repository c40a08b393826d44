import { useQueries } from "@tanstack/react-query";
import { useMemo } from "react";
import { commandQuery, isCharted, useCommand, useServers } from "../../backend";
import type { ItemTraffic, TraceStep } from "../../generated/api";
import { useEvalOrder } from "../../state/evals";
import { changesLens, confusionsLens, effectsLens, healthLens, type Lens, type LensName, untestedLens } from "./lenses";
import type { Scene } from "./scene";

const dataOf = <T>(results: { data: T | undefined }[]) => results.map(({ data }) => data);

/** Asks only for what the chosen lens needs. It is undefined until that has come. */
export function useLens(name: LensName, scene: Scene | undefined, traffic: Map<string, ItemTraffic> | undefined) {
  const all = useServers();
  const servers = useMemo(() => all.filter(isCharted).map(({ id }) => id), [all]);
  const order = useEvalOrder();
  const asked = (...lenses: LensName[]) => (lenses.includes(name) ? servers : []);

  const saved = useCommand("saved_calls", name === "untested" ? {} : null, ["calls"]).data;
  const evals = useQueries({
    queries: asked("untested", "confusions").map((server) =>
      commandQuery("evals", { server, order }, ["evals"], { gcTime: 0 }),
    ),
    combine: dataOf,
  });
  const changes = useQueries({
    queries: asked("changes").map((server) => commandQuery("changes_since", { server }, ["servers"])),
    combine: dataOf,
  });
  const calls = name === "health" ? traffic : undefined;

  return useMemo((): Lens | undefined => {
    if (!scene) return undefined;
    const byServer = servers.flatMap((server, at) => (evals[at] ? [{ server, evals: evals[at] }] : []));
    const diffs = servers.flatMap((server, at) => (changes[at] ? [{ server, diff: changes[at].diff }] : []));
    if (name === "effects") return effectsLens(scene);
    if (name === "changes") return changesLens(scene, diffs);
    if (name === "untested") return saved && untestedLens(scene, saved, byServer);
    if (name === "confusions") return confusionsLens(scene, byServer);
    return calls && healthLens(scene, calls);
  }, [name, scene, servers, saved, evals, changes, calls]);
}

const FAILED = ["toolError", "failed", "invalid"];

/** The calls of the open chat, in order. */
export function useChatSteps(): TraceStep[] {
  const turns = useCommand("chat", {}, ["chat"]).data?.turns ?? [];
  const calls = turns.flatMap((turn) => (turn.role === "assistant" ? turn.step.calls : []));
  // As text, because a chat changes with every word, and its path only with a call.
  const steps = JSON.stringify(
    calls.flatMap(({ tool: { server, name }, status }): TraceStep[] =>
      server ? [{ item: { server, kind: "tool", key: name }, failed: FAILED.includes(status) }] : [],
    ),
  );
  return useMemo(() => JSON.parse(steps), [steps]);
}
