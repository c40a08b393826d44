import { rpc } from "../../backend";
import { Button } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { Checkbox } from "../../components/Input";
import { Menu } from "../../components/Menu";
import { FailureCard } from "../../components/Problems";
import type { CallView, ItemRef } from "../../generated/api";
import { formatClock, formatDay, formatDuration } from "../../lib/format";
import { CALL_STATES, useCallHistory } from "../../state/calls";
import { askFirst } from "../../state/confirmation";
import { saveCall } from "../../state/savedCalls";
import { sameItem } from "../../state/selection";
import { revealRecord } from "../../state/timeline";
import { useViewState } from "../../state/viewState";
import { Blocks } from "../../widgets/blocks/BlockView";
import { DiffView } from "../../widgets/changes/DiffView";
import { fillArguments } from "../../widgets/form/useArguments";
import "./call-history.css";

const NONE: CallView[] = [];

function when({ startedAt }: CallView): string {
  const day = formatDay(startedAt);
  return day.startsWith("Today") ? formatClock(startedAt).slice(0, 8) : day;
}

/** An item's calls. One tick shows a result and two compare them. Ticks outlast the item, so any two can meet. */
export function CallHistory({ item }: { item: ItemRef }) {
  const { data: calls = NONE, isPending } = useCallHistory(item);
  const [ticked, setTicked] = useViewState("compared", NONE);
  if (calls.length === 0)
    return !isPending && <Empty title="No calls yet">Each call is listed here once it ends.</Empty>;

  const isTicked = (call: CallView) => ticked.some(({ startedAt }) => startedAt === call.startedAt);
  const toggle = (call: CallView) =>
    setTicked(isTicked(call) ? ticked.filter((one) => one.startedAt !== call.startedAt) : [...ticked.slice(-1), call]);
  const elsewhere = ticked.filter((call) => !calls.some(({ startedAt }) => startedAt === call.startedAt));
  const shown = ticked.length > elsewhere.length ? ticked : calls.slice(0, 2);
  const [first, second] = shown.toSorted((a, b) => a.startedAt - b.startedAt);
  const name = (call: CallView) => (sameItem(call.item, item) ? when(call) : `${call.item?.key} ${when(call)}`);
  const clear = () =>
    askFirst({
      title: `Clear the history of ${item.key}?`,
      body: "Its earlier arguments are forgotten. The captures and the saved calls stay.",
      action: "Clear",
      danger: true,
      run: () => rpc("history_clear", { item }).then(() => setTicked(NONE)),
    });
  return (
    <>
      <ul className="history-list" aria-label="Calls">
        {calls.map((call) => (
          <Row key={call.startedAt} {...{ item, call, clear }} isTicked={isTicked(call)} toggle={() => toggle(call)} />
        ))}
      </ul>
      <div className="row history-hint muted">
        <span className="grow truncate">
          {elsewhere.length > 0
            ? `Also ticked: ${elsewhere.map(name).join(", ")}`
            : "Tick one call to see it, or two to compare them."}
        </span>
        {ticked.length > 0 && (
          <Button variant="quiet" onPress={() => setTicked(NONE)}>
            Untick
          </Button>
        )}
      </div>
      {first && second && <DiffView old={first} next={second} title={`${name(first)} → ${name(second)}`} />}
      {first && !second && first.failure && <FailureCard failure={first.failure} />}
      {first?.reply && !second && <Blocks key={first.startedAt} document={first.reply} />}
    </>
  );
}

type RowProps = { item: ItemRef; call: CallView; isTicked: boolean; toggle: () => void; clear: () => void };

function Row({ item, call, isTicked, toggle, clear }: RowProps) {
  const [words, tone] = CALL_STATES[call.state];
  const { request, arguments: json } = call;
  return (
    <li className="history-row mono">
      <Checkbox checked={isTicked} onChange={toggle}>
        <span className="muted">{when(call)}</span>
        <span className="grow truncate" title={json.slice(0, 2000)}>
          {json.slice(0, 200) || "(arguments too long to keep)"}
        </span>
        <span className={tone}>{call.state === "ok" ? formatDuration(call.duration ?? 0) : words}</span>
      </Checkbox>
      <Menu
        label={`Actions for the call of ${when(call)}`}
        actions={[
          json !== "" && { label: "Use these arguments", run: () => fillArguments(item, json) },
          json !== "" && { label: "Save this call…", run: () => saveCall(item, json, call.meta) },
          request !== null && call.id > 0 && { label: "Show on the timeline", run: () => revealRecord(request) },
          { label: "Clear the history…", run: clear, danger: true },
        ]}
      />
    </li>
  );
}
