import { useEffect } from "react";
import { rpc, useCommand } from "../../backend";
import { Button } from "../../components/Button";
import { TextArea } from "../../components/Input";
import { FailureCard } from "../../components/Problems";
import { Select } from "../../components/Select";
import type { ItemRef, LoadedCalls } from "../../generated/api";
import { plural } from "../../lib/format";
import { useCallHistory } from "../../state/calls";
import { useSavedCalls } from "../../state/savedCalls";
import { itemId, selectItem, useSelection } from "../../state/selection";
import { useViewState } from "../../state/viewState";
import { useArguments } from "../../widgets/form/useArguments";
import { TestsBar } from "../../widgets/TestsBar";
import { LoadResults } from "./LoadResults";
import { LOAD_FIELDS, type LoadField, readPlan, type TypedPlan, usualValue } from "./loadPlan";
import { type Consent, isBusy, type Pressed, startWithConsent, stop, usePressure } from "./pressure";
import { NoTools, NumberField, RunNotes } from "./RunFrame";

const SAVED = "saved";

/** Makes many calls of one tool, or of the saved calls, and draws how the server bears it. */
export function LoadView() {
  const { server, pressed, error } = usePressure();
  if (pressed && pressed.view.tools.length > 0) return <LoadTest {...pressed} />;
  return (
    <>
      <TestsBar />
      {error && <FailureCard failure={error} />}
      {(pressed || !server) && <NoTools server={server} />}
    </>
  );
}

/** The selected tool, the last one that was, or else the first that only reads. Its arguments are those of its form until others are typed. */
function useLoadedTool({ server, view: { tools } }: Pressed) {
  const selected = useSelection(({ item }) => (item?.server === server.id && item.kind === "tool" ? item.key : null));
  const [last, setLast] = useViewState<string | null>(`load-tool:${server.id}`, null);
  useEffect(() => {
    if (selected !== null) setLast(selected);
  }, [selected, setLast]);
  const tool =
    tools.find(({ name }) => name === (selected ?? last)) ?? tools.find(({ mayWrite }) => !mayWrite) ?? tools[0];
  const item: ItemRef = { server: server.id, kind: "tool", key: tool?.name ?? "" };
  const detail = useCommand("item", { item }, [], { version: server.catalogVersion }).data;
  const lastSent = useCallHistory(item).data?.[0]?.arguments;
  const inForm = useArguments(item, detail?.inputSchema ?? null, lastSent).json ?? "{}";
  const [text, setText] = useViewState(`load-arguments:${itemId(item)}`, inForm);
  return { item, text, setText };
}

function LoadTest(pressed: Pressed) {
  const { server, view } = pressed;
  const { item, text, setText } = useLoadedTool(pressed);
  const [typed, setTyped] = useViewState<TypedPlan>(`load-plan:${server.id}`, {});
  const [wantsSaved, setWantsSaved] = useViewState(`load-saved:${server.id}`, false);
  const saved = useSavedCalls().data?.filter((one) => one.server === server.id) ?? [];
  const usesSaved = wantsSaved && saved.length > 0;
  const options = [
    ...(saved.length > 0 ? [{ value: SAVED, label: `${plural(saved.length, "saved call")}, in turn` }] : []),
    ...view.tools.map(({ name }) => ({ value: `tool:${name}`, label: name })),
  ];
  const choose = (value: string) => {
    setWantsSaved(value === SAVED);
    if (value !== SAVED) selectItem({ ...item, key: value.slice("tool:".length) });
  };
  const calls: LoadedCalls = usesSaved ? { type: "saved" } : { type: "tool", name: item.key, arguments: text };
  const called = usesSaved ? saved.filter(({ call }) => call.kind === "tool").map(({ call }) => call.key) : [item.key];
  const start = async (consent: Consent) =>
    rpc("load_start", { server: server.id, calls, plan: readPlan(typed, consent) });
  const run = view.load;
  return (
    <>
      <TestsBar>
        <Select
          label="What to call"
          className="load-choice"
          value={usesSaved ? SAVED : `tool:${item.key}`}
          options={options}
          onChange={choose}
        />
        <Button
          variant={run?.isRunning ? "plain" : "primary"}
          isDisabled={!run?.isRunning && isBusy(view)}
          onPress={() => (run?.isRunning ? stop(server, "load") : startWithConsent(pressed, "Load", called, start))}
        >
          {run?.isRunning ? "Stop" : "Start"}
        </Button>
      </TestsBar>
      <div className="pressure stack" data-running={run?.isRunning ?? false}>
        {!usesSaved && <TextArea aria-label="Arguments of each call" value={text} onChange={setText} />}
        <div className="load-fields">
          {(Object.keys(LOAD_FIELDS) as LoadField[]).map((field) => (
            <NumberField
              key={field}
              label={LOAD_FIELDS[field].label}
              placeholder={usualValue(field, typed)}
              value={typed[field] ?? ""}
              onChange={(value) => setTyped({ ...typed, [field]: value })}
            />
          ))}
        </div>
        {!run && (
          <p className="muted load-hint">
            A load test calls {server.name} in connections of its own. In the arguments, <code>{'"{{counter}}"'}</code>{" "}
            counts the calls, <code>{'"{{counter%10}}"'}</code> starts again after 10, and <code>{'"{{uuid}}"'}</code>{" "}
            is new each time.
          </p>
        )}
        {run && <h3 className="truncate">Run of {run.description}</h3>}
        {view.fuzz?.isRunning && <p className="muted">A load test can start once the fuzzing has ended.</p>}
        {run && <RunNotes run={run} cutShort={run.load?.cutShort} />}
        {run?.isRunning && !run.load && <p className="muted">Connecting…</p>}
        {run?.load && <LoadResults report={run.load} capture={run.capture} />}
      </div>
    </>
  );
}
