import { Minus, Plus, Scan } from "lucide-react";
import { memo, type RefObject } from "react";
import { IconButton } from "../../components/Button";
import { Menu } from "../../components/Menu";
import { Select } from "../../components/Select";
import { useHasEmbeddings } from "../../state/embeddings";
import { attempt } from "../../state/toasts";
import { useArrangement, useLensName, useMeasure } from "./choices";
import { exportSky } from "./exportSky";
import { LENSES } from "./lenses";
import { ZOOM_STEP } from "./SkyCanvas";
import type { Stage } from "./Stage";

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

type Props = { stage: RefObject<Stage | null>; onShowAll: () => void; onLayOutAfresh: () => void };

/** Memoised, because it takes longer to render than the rest of the sky, which changes with the traffic. */
export const SkyToolbar = memo(({ stage, onShowAll, onLayOutAfresh }: Props) => {
  const [mode, setMode] = useArrangement();
  const [measure, setMeasure] = useMeasure();
  const [lensName, setLensName] = useLensName();
  const isByMeaning = useHasEmbeddings();
  // Without the model, no arrangement is by meaning.
  const arrangements = ARRANGEMENTS.map((option) =>
    option.value === "meaning" && !isByMeaning ? { ...option, label: "by words" } : option,
  );
  const zoomBy = (factor: number) => stage.current?.telescope.zoomBy(factor);
  const exportAs = (format: "png" | "svg") => stage.current && attempt(exportSky(stage.current, format));
  return (
    <div className="sky-bar sky-toolbar">
      <Select label="Arrange" inlineLabel value={mode} options={arrangements} onChange={setMode} />
      <Select label="Lens" inlineLabel value={lensName} options={LENSES} onChange={setLensName} />
      <Select label="Size" inlineLabel value={measure} options={MEASURES} onChange={setMeasure} />
      <div className="sky-buttons">
        <IconButton data-repeats icon={Minus} label="Zoom out (-)" onPress={() => zoomBy(1 / ZOOM_STEP)} />
        <IconButton data-repeats icon={Plus} label="Zoom in (+)" onPress={() => zoomBy(ZOOM_STEP)} />
        <IconButton icon={Scan} label="Fit (0)" onPress={onShowAll} />
        <Menu
          label="Export or lay out"
          actions={[
            { label: "Export as PNG…", run: () => exportAs("png") },
            { label: "Export as SVG…", run: () => exportAs("svg") },
            mode !== "flow" && { label: "Lay out afresh", run: onLayOutAfresh },
          ]}
        />
      </div>
    </div>
  );
});
