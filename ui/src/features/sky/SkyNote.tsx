import type { ReactNode } from "react";
import { Button } from "../../components/Button";
import type { Trace } from "../../generated/api";
import { formatCount, plural } from "../../lib/format";
import { askModel, useChosenModel } from "../../state/chat";
import type { Found } from "../../state/search";
import { setSearch } from "../../state/selection";
import { attempt } from "../../state/toasts";
import type { Chart } from "./chart";

type Props = {
  chart: Chart;
  searched: Found | undefined;
  trace: Trace | undefined;
  /** What to say if no search, trace or lens has anything to. */
  otherwise: string | false;
  onShowAll: () => void;
};

/** What the sky is showing just now, in a sentence. */
export function SkyNote({ chart, searched, trace, otherwise, onShowAll }: Props) {
  const model = useChosenModel();
  const { scene, found, lens, path, forward } = chart;
  if (searched?.asked) {
    const { request, method, isFaint } = searched.asked;
    const ask = () => attempt(askModel(request, model !== undefined).then(() => setSearch("")));
    return (
      <Note action={<Button onPress={ask}>{model ? `Ask the model (${model.name})` : "Ask the model"}</Button>}>
        {isFaint && `No tool is ${searched.nearest.length ? "much " : ""}like this. `}
        Likeness by {method}, and no model’s choice.
      </Note>
    );
  }
  if (searched?.isWaiting) return <Note>Comparing…</Note>;
  if (found) return <Note>{`${formatCount(found.length)} of ${formatCount(scene.bodies.length)} match`}</Note>;
  const server = scene.constellations.find(({ server }) => server === forward);
  const chatNote = path.length > 0 && `The chat’s path: ${plural(path.length, "call")}`;
  const text = traceNote(trace) ?? lens?.note ?? (chatNote || otherwise || server?.name);
  return text ? <Note action={server && <Button onPress={onShowAll}>Show all servers</Button>}>{text}</Note> : null;
}

function Note({ action, children }: { action?: ReactNode; children: ReactNode }) {
  return (
    <div className="sky-note row" data-covers>
      <output>{children}</output>
      {action}
    </div>
  );
}

function traceNote(trace: Trace | undefined) {
  if (!trace) return undefined;
  if (trace.calls === 0) return "No calls in the selected rows";
  const shown = trace.calls > trace.steps.length ? `the last ${trace.steps.length} of ` : "";
  return `Tracing ${shown}${plural(trace.calls, "call")}`;
}
