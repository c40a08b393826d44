// A lens colours the stars by one question, such as what each tool does to the world or whether a test covers it.

import type {
  CatalogDiff,
  EvalsView,
  ItemRef,
  ItemTraffic,
  SavedView,
  ServerId,
  ToolEffect,
} from "../../generated/api";
import { formatDuration, plural } from "../../lib/format";
import { itemId } from "../../state/selection";
import type { Shape } from "./paint/painter";
import type { Body, Scene } from "./scene";

export const LENSES = [
  { value: "none", label: "none" },
  { value: "effects", label: "reads and writes" },
  { value: "changes", label: "what changed" },
  { value: "untested", label: "untested" },
  { value: "health", label: "errors and latency" },
  { value: "confusions", label: "eval confusions" },
  { value: "chat", label: "the chat's path" },
] as const;

export type LensName = (typeof LENSES)[number]["value"];

/** One answer to a lens's question. Those that call for a look have a frame as well as a colour. */
export type Category = { name: string; tone: "ok" | "accent" | "warning" | "error" | "label"; frame?: Shape };

export type Lens = {
  /** The stars that it has an answer for; the rest fade. A remark follows the star's name. */
  marks: Map<Body, { category: Category; remark?: string | undefined }>;
  categories: Category[];
  confusions: Confusion[];
  /** The answer in a sentence. */
  note: string;
};
export type Confusion = { wanted: Body; chosen: Body; runs: number };

type Marked = [Body, Category, (string | undefined)?];

function lens(categories: Category[], marked: Marked[], note: string, confusions: Confusion[] = []): Lens {
  const marks = new Map(marked.map(([body, category, remark]) => [body, { category, remark }]));
  return { marks, categories, confusions, note };
}

const toolsOf = ({ bodies }: Scene) => bodies.filter(({ kind }) => kind === "tool");
const toolId = (server: ServerId, key: string) => itemId({ server, kind: "tool", key });

const EFFECTS: Record<ToolEffect, Category> = {
  reads: { name: "reads", tone: "ok" },
  writes: { name: "writes", tone: "accent", frame: "circle" },
  destroys: { name: "may destroy", tone: "error", frame: "diamond" },
  undeclared: { name: "does not say", tone: "label", frame: "square" },
};

export function effectsLens(scene: Scene): Lens {
  const tools = toolsOf(scene);
  const writing = tools.filter(({ effect }) => effect !== "reads").length;
  const note = `${writing} of ${plural(tools.length, "tool")} may write, by their own annotations`;
  return lens(
    Object.values(EFFECTS),
    tools.map((tool) => [tool, EFFECTS[tool.effect]]),
    note,
  );
}

const ADDED: Category = { name: "added", tone: "ok", frame: "circle" };
const CHANGED: Category = { name: "changed", tone: "accent", frame: "square" };
const BREAKING: Category = { name: "breaking", tone: "error", frame: "diamond" };

export function changesLens(scene: Scene, diffs: { server: ServerId; diff: CatalogDiff }[]): Lens {
  const changes = diffs.flatMap(({ server, diff }) => diff.changes.map((change) => ({ server, ...change })));
  const marked = changes.flatMap(({ server, kind, name, change, breaking, tokens }): Marked[] => {
    const body = scene.byId.get(itemId({ server, kind, key: name } as ItemRef));
    const category = breaking ? BREAKING : change === "added" ? ADDED : CHANGED;
    return body ? [[body, category, tokens ? `${tokens > 0 ? "+" : "−"}${Math.abs(tokens)} tok` : undefined]] : [];
  });
  const removed = changes.filter(({ change }) => change === "removed").map(({ name }) => name);
  const gone = removed.length ? `. Removed: ${removed.slice(0, 4).join(", ")}${removed.length > 4 ? ", …" : ""}` : "";
  const note = diffs.length
    ? `${changes.length ? plural(changes.length, "change") : "No change"} since the last save or start${gone}`
    : "Nothing to compare yet: restart a server";
  return lens([ADDED, CHANGED, BREAKING], marked, note);
}

export type ServerEvals = { server: ServerId; evals: EvalsView };

const UNTESTED: Category = { name: "no test", tone: "warning", frame: "diamond" };
const TESTED: Category = { name: "tested", tone: "ok" };

export function untestedLens(scene: Scene, saved: SavedView[], evals: ServerEvals[]): Lens {
  const wanted = evals.flatMap(({ server, evals: { cases } }) =>
    cases
      .filter(({ isDraft }) => !isDraft)
      .flatMap(({ expect }) => [expect.choice ?? [], expect.calls].flat())
      .map(({ tool }) => toolId(server, tool)),
  );
  const tested = new Set([...wanted, ...saved.map(({ server, call }) => itemId({ server, ...call }))]);
  const tools = toolsOf(scene);
  const count = tools.filter(({ id }) => !tested.has(id)).length;
  const note = `${count} of ${plural(tools.length, "tool")} in no saved call and no eval`;
  return lens(
    [UNTESTED, TESTED],
    tools.map((tool) => [tool, tested.has(tool.id) ? TESTED : UNTESTED]),
    note,
  );
}

const SLOW_MS = 1000;
const FAILING: Category = { name: "failed", tone: "error", frame: "diamond" };
const SLOW: Category = { name: "over 1 s", tone: "warning", frame: "square" };
const HEALTHY: Category = { name: "quick", tone: "ok", frame: "circle" };

export function healthLens(scene: Scene, traffic: Map<string, ItemTraffic>): Lens {
  const marked = [...traffic].flatMap(([id, { ended, failures, latency }]): Marked[] => {
    const body = scene.byId.get(id);
    if (!body || ended === 0) return [];
    const remark = `${failures ? `${failures} of ${ended} failed, ` : ""}${formatDuration(latency)}`;
    return [[body, failures ? FAILING : latency > SLOW_MS ? SLOW : HEALTHY, remark]];
  });
  const note = marked.length ? "Failures and mean latency of the calls on the timeline" : "No calls yet: run a tool";
  return lens([FAILING, SLOW, HEALTHY], marked, note);
}

const MISSED: Category = { name: "missed", tone: "error", frame: "diamond" };
const MISTAKEN: Category = { name: "chosen instead", tone: "warning", frame: "square" };
const CHOSEN: Category = { name: "always chosen", tone: "ok" };

export function confusionsLens(scene: Scene, evals: ServerEvals[]): Lens {
  const cells = evals.flatMap(({ server, evals: { reports } }) => {
    const star = (tool: string | null) => (tool === null ? undefined : scene.byId.get(toolId(server, tool)));
    return (reports[0]?.matrix ?? []).map(({ wanted, chosen, runs }) => ({
      wanted: star(wanted),
      chosen: star(chosen),
      runs,
    }));
  });
  const runsOf = (some: typeof cells) => some.reduce((sum, { runs }) => sum + runs, 0);
  const wrong = cells.filter(({ wanted, chosen }) => wanted !== chosen);
  const marked = [...new Set(cells.flatMap(({ wanted, chosen }) => [wanted ?? [], chosen ?? []].flat()))].map(
    (body): Marked => {
      const [all, missed] = [cells, wrong].map((some) => runsOf(some.filter(({ wanted }) => wanted === body)));
      if (missed) return [body, MISSED, `missed ${missed} of ${all}`];
      return [body, wrong.some(({ chosen }) => chosen === body) ? MISTAKEN : CHOSEN];
    },
  );
  const confusions = wrong.flatMap(({ wanted, chosen, runs }) => (wanted && chosen ? [{ wanted, chosen, runs }] : []));
  const model = evals.find(({ evals }) => evals.reports[0]?.matrix.length)?.evals.reports[0]?.model;
  const note = model
    ? `${model} chose wrongly in ${runsOf(wrong)} of ${plural(runsOf(cells), "run")}`
    : "No eval has been run yet: run one in Tests";
  return lens([MISSED, MISTAKEN, CHOSEN], marked, note, confusions);
}
