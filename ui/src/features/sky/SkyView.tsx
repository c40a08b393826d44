import { Minus, Plus, Scan } from "lucide-react";
import { useState } from "react";
import { isListed, rpc, useServers } from "../../backend";
import { Button, IconButton } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { Menu } from "../../components/Menu";
import { Select } from "../../components/Select";
import type { Arrangement, Trace } from "../../generated/api";
import { formatCount, plural } from "../../lib/format";
import { attempt } from "../../state/toasts";
import { useViewState } from "../../state/viewState";
import { exportSky } from "./exportSky";
import { Legend } from "./Legend";
import { SkyCanvas, ZOOM_STEP } from "./SkyCanvas";
import type { Stage } from "./Stage";
import type { Measure } from "./scene";
import { useSky } from "./useSky";
import "./sky.css";

const ARRANGEMENTS = [
  { value: "server", label: "by server" },
  { value: "meaning", label: "by meaning" },
] as const;

const MEASURES = [
  { value: "tokens", label: "definition tokens" },
  { value: "calls", label: "calls" },
  { value: "latency", label: "latency" },
  { value: "bytes", label: "result size" },
] as const;

export function SkyView() {
  const [arrangement, setArrangement] = useViewState<Arrangement>("sky.arrangement", "server");
  const [measure, setMeasure] = useViewState<Measure>("sky.measure", "tokens");
  const [stage, setStage] = useState<Stage>();
  const { layout, chart, schema, activity, trace, matches } = useSky(arrangement, measure);
  const layOutAfresh = () => attempt(rpc("sky_forget", {}).then(() => layout.refetch()));

  if (layout.error) {
    return (
      <Empty title="The sky could not be drawn" action={<Button onPress={() => layout.refetch()}>Try again</Button>}>
        {layout.error.message}
      </Empty>
    );
  }
  if (!chart) return <EmptySky isCharting={layout.isFetching} />;

  const isUnmeasured = measure !== "tokens" && activity?.traffic.size === 0;
  const note = matches
    ? `${formatCount(matches.size)} of ${formatCount(chart.scene.bodies.length)} match`
    : (traceNote(trace) ?? (isUnmeasured && "No calls yet: run a tool"));
  return (
    <div className="sky">
      <SkyCanvas chart={chart} schema={schema} activity={activity} stage={stage} onStage={setStage} />
      <div className="sky-bar sky-toolbar">
        <Select label="Arrange" inlineLabel value={arrangement} options={ARRANGEMENTS} onChange={setArrangement} />
        <Select label="Size" inlineLabel value={measure} options={MEASURES} onChange={setMeasure} />
        <output className="sky-note grow truncate">{note}</output>
        {stage && (
          <div className="sky-buttons">
            <IconButton icon={Minus} label="Zoom out (-)" onPress={() => stage.lens.zoomBy(1 / ZOOM_STEP)} />
            <IconButton icon={Plus} label="Zoom in (+)" onPress={() => stage.lens.zoomBy(ZOOM_STEP)} />
            <IconButton icon={Scan} label="Fit (0)" onPress={() => stage.lens.fit()} />
            <Menu
              label="Export or lay out"
              actions={[
                { label: "Export as PNG…", run: () => attempt(exportSky(stage, "png")) },
                { label: "Export as SVG…", run: () => attempt(exportSky(stage, "svg")) },
                { label: "Lay out afresh", run: layOutAfresh },
              ]}
            />
          </div>
        )}
      </div>
      <Legend chart={chart} />
    </div>
  );
}

function traceNote(trace: Trace | undefined) {
  if (!trace) return undefined;
  if (trace.calls === 0) return "No calls in the selected rows";
  const shown = trace.calls > trace.steps.length ? `the last ${trace.steps.length} of ` : "";
  return `Tracing ${shown}${plural(trace.calls, "call")}`;
}

function EmptySky({ isCharting }: { isCharting: boolean }) {
  const states = useServers().map((server) =>
    server.state === "connected" && !isListed(server) ? "connecting" : server.state,
  );
  const [title, advice] =
    states.includes("connecting") || (isCharting && states.includes("connected"))
      ? ["Waiting for the lists…", "Tools, resources and prompts appear here as they arrive."]
      : states.includes("connected")
        ? ["Nothing is listed yet", "Tools, resources and prompts appear here when a connected server lists them."]
        : [
            "No server is connected",
            `${states.length ? "Connect" : "Add"} one on the left. Its tools appear here as stars: alike ones close together, costly ones large.`,
          ];
  return (
    <div className="sky sky-empty">
      <Empty title={title}>{advice}</Empty>
    </div>
  );
}
