import { useMemo } from "react";
import { useCommand, useServers } from "../../backend";
import type { ItemRef, ItemTraffic, ServerId, TraceStep } from "../../generated/api";
import { serverColorVariable, useScheme } from "../../lib/theme";
import { useCatalogsVersion } from "../../state/costs";
import { useItemMarks } from "../../state/findings";
import { useFound } from "../../state/search";
import { itemId, useSelection } from "../../state/selection";
import { useTracedRows } from "../../state/timeline";
import { answerIn } from "./answer";
import type { Chart, Mode } from "./chart";
import type { LensName } from "./lenses";
import { cssColor, readPalette } from "./paint/palette";
import { type Body, buildScene, type Measure, refOf, type Scene } from "./scene";
import { useLayout } from "./useLayout";
import { useChatSteps, useLens } from "./useLens";

const NO_TRAFFIC = new Map<string, ItemTraffic>();
const NO_STEPS: TraceStep[] = [];
const MOST_NUMBERED = 30;

export type SkyChoices = { mode: Mode; measure: Measure; lensName: LensName; forward: ServerId | undefined };

/** Everything that the sky shows, gathered from Rust and the shared selection. */
export function useSky({ mode, measure, lensName, forward }: SkyChoices) {
  const [layout, version] = [useLayout(mode), useCatalogsVersion()];
  const reports = useCommand("sky_traffic", {}, ["timeline"], { gcTime: 0 }).data;
  const traffic = useMemo(() => reports && new Map(reports.map((report) => [itemId(report.item), report])), [reports]);

  const firstRow = useSelection(({ range }) => range?.firstId);
  const trace = useCommand("sky_trace", useTracedRows(), ["timeline"], { version: firstRow, keepPrevious: true }).data;
  const chatSteps = useChatSteps();
  const steps = trace?.steps ?? (lensName === "none" || lensName === "chat" ? chatSteps : NO_STEPS);
  // Without being asked for, the chat's path is drawn and fades nothing.
  const isPathInQuestion = steps.length > 0 && (trace !== undefined || lensName === "chat");

  // As text, because the list of servers changes for many reasons that the sky does not show.
  const serversKey = JSON.stringify(useServers().map(({ id, name, color }) => [id, name, color]));
  const sizes = measure === "tokens" ? NO_TRAFFIC : (traffic ?? NO_TRAFFIC);
  const [marks, scheme] = [useItemMarks(), useScheme()];
  const painted = useMemo(() => {
    if (!layout.data?.sky.stars.length) return undefined;
    const listed: [ServerId, string, number][] = JSON.parse(serversKey);
    const servers = new Map(
      listed.map(([id, name, color]) => [id, { name, color: cssColor(serverColorVariable(color)) }]),
    );
    return { scene: buildScene(layout.data, servers, measure, sizes, marks), palette: readPalette(scheme === "dark") };
  }, [layout.data, serversKey, measure, sizes, marks, scheme]);

  const [searched, lens] = [useFound(), useLens(lensName, painted?.scene, traffic)];
  const selectedId = useSelection(({ item }) => item && itemId(item));
  const chart = useMemo((): Chart | undefined => {
    if (!painted) return undefined;
    const { scene } = painted;
    const starOf = (item: ItemRef) => scene.byId.get(itemId(item)) ?? [];
    const selected = selectedId ? scene.byId.get(selectedId) : undefined;
    const [found, answer] = searched ? [searched.items.flatMap(starOf), answerIn(scene, searched)] : [];
    const path = (found ? [] : steps).flatMap(({ item, failed }) =>
      [starOf(item)].flat().map((body) => ({ body, failed })),
    );
    const picked =
      found ??
      (isPathInQuestion ? path.map(({ body }) => body) : undefined) ??
      (lens ? [...lens.marks.keys()] : undefined) ??
      (mode === "flow" && selected ? neighbours(scene, selected) : undefined);
    return {
      ...painted,
      mode,
      selected,
      forward: scene.constellations.find(({ server }) => server === forward && scene.constellations.length > 1)?.server,
      found,
      highlighted: picked && (found || picked.length) ? new Set(picked) : undefined,
      answer,
      lens,
      path,
      badges: answer ? new Map(answer.tools.map(({ body, rank }) => [body, String(rank)])) : numbered(path),
    };
  }, [painted, selectedId, searched, steps, isPathInQuestion, lens, mode, forward]);

  // A schema would be in the way of lines that say more.
  const unfolded = isPathInQuestion || chart?.answer || lens || mode === "flow" ? undefined : chart?.selected;
  const schema = useCommand("schema_graph", unfolded ? { item: refOf(unfolded) } : null, [], { version });
  return { layout, chart, schema: schema.data, traffic, trace, searched };
}

const neighbours = ({ links }: Scene, body: Body) =>
  links.filter(({ from, to }) => from === body || to === body).flatMap(({ from, to }) => [from, to]);

function numbered(path: Chart["path"]): Map<Body, string> {
  const visits = new Map<Body, number[]>();
  for (const [index, { body }] of path.entries()) visits.set(body, [...(visits.get(body) ?? []), index + 1]);
  const text = (steps: number[]) => (steps.length > 3 ? `${steps[0]} ×${steps.length}` : steps.join(","));
  return new Map(visits.size > MOST_NUMBERED ? [] : [...visits].map(([body, steps]) => [body, text(steps)]));
}
