import { useMemo } from "react";
import { useCommand, useServers } from "../../backend";
import type { Arrangement, ItemTraffic, TraceStep } from "../../generated/api";
import { serverColorVariable, useScheme } from "../../lib/theme";
import { itemId, useSelection } from "../../state/selection";
import { useCatalogsVersion } from "../cost/data";
import { useItemMarks } from "../findings/data";
import type { Chart } from "./chart";
import type { Activity } from "./overlay";
import { cssColor, readPalette } from "./paint/palette";
import { buildScene, findMatches, type Measure, refOf } from "./scene";

const NO_TRAFFIC = new Map<string, ItemTraffic>();
const NO_STEPS: TraceStep[] = [];

/** Everything that the sky shows, gathered from Rust and the shared selection. */
export function useSky(arrangement: Arrangement, measure: Measure) {
  const version = useCatalogsVersion();
  const layout = useCommand("sky", { arrangement }, [], { version, keepPrevious: true, gcTime: 0 });
  const range = useSelection(({ range }) => range);
  const search = useSelection(({ search }) => search);
  const selectedId = useSelection(({ item }) => item && itemId(item));
  const scheme = useScheme();

  const reports = useCommand("sky_traffic", {}, ["timeline"], { gcTime: 0 }).data;
  const traffic = useMemo(() => reports && new Map(reports.map((report) => [itemId(report.item), report])), [reports]);
  const rows = range && { filter: range.filter, offset: range.offset, count: range.count };
  const trace = useCommand("sky_trace", rows, ["timeline"], { version: range?.firstId, keepPrevious: true }).data;
  const steps = trace?.steps ?? NO_STEPS;
  const activity = useMemo((): Activity | undefined => traffic && { traffic, trace: steps }, [traffic, steps]);

  // As text, because the list of servers changes for many reasons that the sky does not show.
  const colorKey = JSON.stringify(useServers().map(({ name, color }) => [name, color]));
  const sizes = measure === "tokens" ? NO_TRAFFIC : (traffic ?? NO_TRAFFIC);
  const marks = useItemMarks();
  const painted = useMemo(() => {
    if (!layout.data?.sky.stars.length) return undefined;
    const servers: [string, number][] = JSON.parse(colorKey);
    const colors = new Map(servers.map(([name, color]) => [name, cssColor(serverColorVariable(color))]));
    return { scene: buildScene(layout.data, colors, measure, sizes, marks), palette: readPalette(scheme === "dark") };
  }, [layout.data, colorKey, measure, sizes, marks, scheme]);

  const matches = useMemo(() => (painted ? findMatches(painted.scene, search) : null), [painted, search]);
  const chart = useMemo((): Chart | undefined => {
    if (!painted) return undefined;
    const { byId } = painted.scene;
    const traced = steps.length ? new Set(steps.flatMap(({ item }) => byId.get(itemId(item)) ?? [])) : null;
    const selected = selectedId ? byId.get(selectedId) : undefined;
    return { ...painted, selected, highlighted: matches ?? traced, mingled: arrangement === "meaning" };
  }, [painted, selectedId, matches, steps, arrangement]);

  // A schema would be in the way of a traced path.
  const unfolded = steps.length ? undefined : chart?.selected;
  const schema = useCommand("schema_graph", unfolded ? { item: refOf(unfolded) } : null, [], { version });
  return { layout, chart, schema: schema.data, activity, trace, matches };
}
