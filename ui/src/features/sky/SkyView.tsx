import { Minus, Plus, Scan } from "lucide-react";
import { useState } from "react";
import { rpc } from "../../backend";
import { Button, IconButton } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { Menu } from "../../components/Menu";
import { Select } from "../../components/Select";
import { plural } from "../../lib/format";
import { useHasEmbeddings } from "../../state/embeddings";
import { attempt } from "../../state/toasts";
import { useViewState } from "../../state/viewState";
import type { Mode } from "./chart";
import { EmptySky } from "./EmptySky";
import { exportSky } from "./exportSky";
import { Legend } from "./Legend";
import { LENSES, type LensName } from "./lenses";
import { SkyCanvas, ZOOM_STEP } from "./SkyCanvas";
import { SkyNote } from "./SkyNote";
import type { Stage } from "./Stage";
import type { Measure } from "./scene";
import { useForward } from "./useForward";
import { useSky } from "./useSky";
import "./sky.css";

const ARRANGEMENTS = [
  { value: "server", label: "by server" },
  { value: "meaning", label: "by meaning" },
  { value: "flow", label: "data flow" },
] as const;

const MEASURES = [
  { value: "tokens", label: "tokens" },
  { value: "calls", label: "calls" },
  { value: "latency", label: "latency" },
  { value: "bytes", label: "result size" },
] as const;

export function SkyView() {
  const [mode, setMode] = useViewState<Mode>("sky.arrangement", "server");
  const [measure, setMeasure] = useViewState<Measure>("sky.measure", "tokens");
  const [lensName, setLensName] = useViewState<LensName>("sky.lens", "none");
  const [stage, setStage] = useState<Stage>();
  const [forward, releaseForward] = useForward();
  const { layout, chart, schema, traffic, trace, searched } = useSky({ mode, measure, lensName, forward });
  const isByMeaning = useHasEmbeddings();
  const layOutAfresh = () => attempt(rpc("sky_forget", {}).then(() => layout.refetch()));
  const showAll = () => {
    releaseForward();
    stage?.telescope.fit();
  };

  if (layout.error) {
    return (
      <Empty title="The sky could not be drawn" action={<Button onPress={() => layout.refetch()}>Try again</Button>}>
        {layout.error.message}
      </Empty>
    );
  }
  const { sky, leftOut = 0 } = layout.data ?? {};
  if (!chart && leftOut > 0) return <NoFlow onLeave={() => setMode("server")} />;
  if (!chart || !sky) return <EmptySky isCharting={layout.isFetching} />;

  // Without the model, no arrangement is by meaning.
  const arrangements = ARRANGEMENTS.map((option) =>
    option.value === "meaning" && !isByMeaning ? { ...option, label: "by words" } : option,
  );
  const note =
    (lensName === "chat" && "No calls in the open chat yet: ask a model in Chat") ||
    (measure !== "tokens" && traffic?.size === 0 && "No calls yet: run a tool") ||
    (leftOut > 0 && `${plural(leftOut, "tool")} with no known flow left out`);
  return (
    <div className="sky">
      <SkyCanvas chart={chart} schema={schema} traffic={traffic} stage={stage} onStage={setStage} onShowAll={showAll} />
      <div className="sky-bar sky-toolbar">
        <Select label="Arrange" inlineLabel value={mode} options={arrangements} onChange={setMode} />
        <Select label="Lens" inlineLabel value={lensName} options={LENSES} onChange={setLensName} />
        <Select label="Size" inlineLabel value={measure} options={MEASURES} onChange={setMeasure} />
        {stage && (
          <div className="sky-buttons">
            <IconButton
              data-repeats
              icon={Minus}
              label="Zoom out (-)"
              onPress={() => stage.telescope.zoomBy(1 / ZOOM_STEP)}
            />
            <IconButton
              data-repeats
              icon={Plus}
              label="Zoom in (+)"
              onPress={() => stage.telescope.zoomBy(ZOOM_STEP)}
            />
            <IconButton icon={Scan} label="Fit (0)" onPress={showAll} />
            <Menu
              label="Export or lay out"
              actions={[
                { label: "Export as PNG…", run: () => attempt(exportSky(stage, "png")) },
                { label: "Export as SVG…", run: () => attempt(exportSky(stage, "svg")) },
                mode !== "flow" && { label: "Lay out afresh", run: layOutAfresh },
              ]}
            />
          </div>
        )}
      </div>
      <SkyNote chart={chart} searched={searched} trace={trace} otherwise={note} onShowAll={showAll} />
      <Legend chart={chart} method={sky.method} />
    </div>
  );
}

function NoFlow({ onLeave }: { onLeave: () => void }) {
  return (
    <div className="sky sky-empty">
      <Empty
        title="No result is known to feed an argument"
        action={<Button onPress={onLeave}>Arrange by server</Button>}
      >
        Give a call a value from an earlier result, or declare an <code>outputSchema</code>, and the flow shows here.
      </Empty>
    </div>
  );
}
