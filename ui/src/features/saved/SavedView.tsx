import { Check, Circle, CircleDashed, Ellipsis, Play, X } from "lucide-react";
import { rpc, useCalls, useServer } from "../../backend";
import { Badge } from "../../components/Badge";
import { Button, IconButton } from "../../components/Button";
import { askFirst } from "../../components/Dialog";
import { Empty } from "../../components/Empty";
import { Menu } from "../../components/Menu";
import { FailureCard } from "../../components/Problems";
import type { Expectations, SavedView as Saved, SavedState } from "../../generated/api";
import { formatCount, formatDuration } from "../../lib/format";
import { MODIFIER } from "../../lib/hooks";
import { indentJson } from "../../lib/json";
import { itemId, selectItem, useSelection } from "../../state/selection";
import { attempt } from "../../state/toasts";
import { writeViewState } from "../../state/viewState";
import { fillArguments } from "../form/useArguments";
import { showCall } from "../history/data";
import { connect, isReachable } from "../servers/actions";
import { ServerDot } from "../servers/ServerList";
import { revealRecord } from "../timeline/actions";
import { editSaved, exportSaved, importSaved, runSaved, useSavedCalls } from "./actions";
import "./saved.css";

const MARKS = {
  unrun: [Circle, "muted"],
  queued: [CircleDashed, "muted"],
  running: [Ellipsis, "tone-warning"],
  passed: [Check, "tone-ok"],
  failed: [X, "tone-error"],
} as const;

/** Every server's saved calls, with the verdicts of their latest runs. */
export function SavedView() {
  const { data: saved, error } = useSavedCalls();
  const selected = useSelection((selection) => selection.server);
  if (error) return <FailureCard failure={error} />;
  if (saved?.length === 0) {
    const action = selected && <Button onPress={() => attempt(importSaved(selected))}>Import a file…</Button>;
    return (
      <Empty title="No saved calls" action={action}>
        Fill in a form and press {MODIFIER} S. Saved calls run here one by one or all together, and in CI from a file.
      </Empty>
    );
  }
  const servers = [...new Set(saved?.map(({ server }) => server))];
  return (
    <div className="saved-view">
      {servers.map((name) => (
        <Group key={name} name={name} saved={saved?.filter(({ server }) => server === name) ?? []} />
      ))}
    </div>
  );
}

function Group({ name, saved }: { name: string; saved: Saved[] }) {
  const server = useServer(name);
  const count = (state: SavedState) => saved.filter(({ run }) => run?.state === state).length;
  const isRunning = count("queued") + count("running") > 0;
  const canRun = server !== undefined && isReachable(server);
  return (
    <section aria-label={`Saved calls of ${name}`}>
      <header className="row saved-heading">
        {server && <ServerDot server={server} />}
        <h3 className="truncate">{name}</h3>
        <span className="row grow" role="status">
          {count("passed") > 0 && <Badge tone="ok">{count("passed")} passed</Badge>}
          {count("failed") > 0 && <Badge tone="error">{count("failed")} failed</Badge>}
          {!server && <span className="muted truncate">No server has this name now.</span>}
        </span>
        {isRunning && <Button onPress={() => attempt(rpc("saved_stop", { server: name }))}>Stop</Button>}
        {!isRunning && canRun && <Button onPress={() => runSaved(name, null)}>Run all</Button>}
        {server && server.state !== "connected" && (
          <Button isDisabled={server.state === "connecting"} onPress={() => attempt(connect(name))}>
            Connect
          </Button>
        )}
        <Button onPress={() => attempt(exportSaved(name))}>Export…</Button>
        <Button onPress={() => attempt(importSaved(name))}>Import…</Button>
      </header>
      <ul className="saved-list">
        {saved.map((one, index) => (
          <Row key={one.call.name} saved={one} canRun={canRun} first={index === 0} last={index === saved.length - 1} />
        ))}
      </ul>
    </section>
  );
}

function Row({ saved, canRun, first, last }: { saved: Saved; canRun: boolean; first: boolean; last: boolean }) {
  const { server, call, run } = saved;
  const { name } = call;
  const made = useCalls().find(({ id }) => id === run?.call);
  const request = made?.request;
  const state = run?.state ?? "unrun";
  const [Mark, tone] = MARKS[state];
  const open = () => {
    const item = { server, kind: call.kind, key: call.key };
    fillArguments(item, call.arguments);
    writeViewState(`meta:${itemId(item)}`, indentJson(call.meta ?? "{}"));
    showCall(item, made?.id);
    selectItem(item);
  };
  const move = (by: number) => () => attempt(rpc("saved_move", { server, name, by }));
  const remove = () =>
    askFirst({
      title: `Remove ${name}?`,
      body: "Its arguments and expectations are deleted. Exported files stay as they are.",
      action: "Remove",
      danger: true,
      run: () => rpc("saved_remove", { server, name }),
    });
  return (
    <li className="saved-row" data-state={state}>
      <div className="row">
        <button type="button" className="saved-call" onClick={open}>
          <Mark size={13} className={tone} role="img" aria-label={state === "unrun" ? "not run" : state} />
          <span className="truncate">{name}</span>
          <code className="truncate">
            {call.key} <span className="muted">{call.arguments.slice(0, 200)}</span>
          </code>
          <span className="muted truncate">{describe(call.expect)}</span>
          <code className="muted">{made?.duration != null && formatDuration(made.duration)}</code>
        </button>
        <IconButton icon={Play} label={`Run ${name}`} isDisabled={!canRun} onPress={() => runSaved(server, name)} />
        <Menu
          label={`Actions for ${name}`}
          actions={[
            { label: "Edit…", run: () => editSaved(server, call) },
            !!request && { label: "Show on the timeline", run: () => revealRecord(request) },
            !first && { label: "Move up", run: move(-1) },
            !last && { label: "Move down", run: move(1) },
            { label: "Remove…", run: remove, danger: true },
          ]}
        />
      </div>
      {run?.misses.map((miss) => (
        <p key={miss} className="saved-miss mono prose tone-error">
          {miss}
        </p>
      ))}
    </li>
  );
}

function describe({ noError, values, maxTokens }: Expectations): string {
  const parts = [
    noError && "no error",
    values.length > 0 && (values.length === 1 ? "1 value" : `${values.length} values`),
    maxTokens !== null && `≤ ${formatCount(maxTokens)} tok`,
  ];
  return parts.filter(Boolean).join(" · ") || "any reply";
}
