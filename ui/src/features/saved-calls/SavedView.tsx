import { Check, Circle, CircleDashed, Ellipsis, Play, X } from "lucide-react";
import { rpc, useCalls, useCommand, useServer } from "../../backend";
import { Badge } from "../../components/Badge";
import { Button, IconButton } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { Menu } from "../../components/Menu";
import { FailureCard } from "../../components/Problems";
import type { SavedView as Saved, SavedCall, SavedLink, SavedState, ServerId } from "../../generated/api";
import { formatCount, formatDuration } from "../../lib/format";
import { MODIFIER } from "../../lib/hooks";
import { indentJson } from "../../lib/json";
import { showCall } from "../../state/calls";
import { askFirst } from "../../state/confirmation";
import { editSaved, exportSaved, importSaved, linkSaved, runSaved, useSavedCalls } from "../../state/savedCalls";
import { itemId, selectItem, useSelection } from "../../state/selection";
import { connect, isReachable } from "../../state/servers";
import { revealRecord } from "../../state/timeline";
import { attempt } from "../../state/toasts";
import { writeViewState } from "../../state/viewState";
import { fillArguments } from "../../widgets/form/useArguments";
import { ServerDot } from "../../widgets/ServerDot";
import { TestsBar } from "../../widgets/TestsBar";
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
  return (
    <>
      <TestsBar />
      <Groups />
    </>
  );
}

function Groups() {
  const { data: saved = [], error, isPending } = useSavedCalls();
  const links = useCommand("saved_links", {}, ["calls"]).data ?? [];
  const selected = useServer(useSelection((selection) => selection.server));
  const running = useCommand("saved_running", {}, ["calls"]).data ?? [];
  if (error) return <FailureCard failure={error} />;
  const servers = [...new Set([...[...saved, ...links].map(({ server }) => server), ...running])];
  if (servers.length === 0 && !isPending) {
    const action = selected && !selected.observed && (
      <>
        <Button onPress={() => attempt(linkSaved(selected.id, selected.name, false))}>Link a file…</Button>
        <Button onPress={() => attempt(importSaved(selected.id))}>Import a file…</Button>
      </>
    );
    return (
      <Empty title="No saved calls" action={action}>
        Fill in a form and press {MODIFIER} S, or select rows of the timeline. Saved calls run here, and in CI from a
        file.
      </Empty>
    );
  }
  return (
    <div className="saved-view">
      {[...new Set([...servers, ...(selected && !selected.observed && !isPending ? [selected.id] : [])])].map((id) => (
        <Group
          key={id}
          id={id}
          saved={saved.filter(({ server }) => server === id)}
          link={links.find(({ server }) => server === id)}
          isRunning={running.includes(id)}
        />
      ))}
    </div>
  );
}

type GroupProps = { id: ServerId; saved: Saved[]; link: SavedLink | undefined; isRunning: boolean };

function Group({ id, saved, link, isRunning }: GroupProps) {
  const server = useServer(id);
  const name = server?.name ?? saved[0]?.formerName ?? "Unsaved server";
  const count = (state: SavedState) => saved.filter(({ verdict }) => verdict?.state === state).length;
  const notRun = saved.filter(({ verdict }) => !verdict).length;
  const canRun = server !== undefined && isReachable(server);
  return (
    <section aria-label={`Saved calls of ${name}`}>
      <header className="row saved-heading">
        {server && <ServerDot server={server} />}
        <h3 className="truncate">{name}</h3>
        <span className="row grow" role="status">
          {count("passed") > 0 && <Badge tone="ok">{count("passed")} passed</Badge>}
          {count("failed") > 0 && <Badge tone="error">{count("failed")} failed</Badge>}
          {notRun > 0 && notRun < saved.length && <Badge>{notRun} not run</Badge>}
          {link && (
            <code className="muted truncate" title={link.path}>
              {link.path.split(/[\\/]/).at(-1)}
            </code>
          )}
          {saved.length === 0 && !link && <span className="muted truncate">No saved calls yet.</span>}
          {!server && <span className="muted truncate">Its server is not open now.</span>}
        </span>
        {isRunning && <Button onPress={() => attempt(rpc("saved_stop", { server: id }))}>Stop</Button>}
        {!isRunning && canRun && saved.length > 0 && <Button onPress={() => runSaved(id, null)}>Run all</Button>}
        {server && server.state !== "connected" && (
          <Button isDisabled={server.state === "connecting"} onPress={() => attempt(connect(id))}>
            Connect
          </Button>
        )}
        <Menu
          label={`File of the saved calls of ${name}`}
          actions={[
            !link && { label: "Keep in a new file…", run: () => attempt(linkSaved(id, name, true)) },
            !link && { label: "Link a file…", run: () => attempt(linkSaved(id, name, false)) },
            !!link && { label: "Unlink the file", run: () => attempt(rpc("saved_link", { server: id, path: null })) },
            saved.length > 0 && { label: "Export…", run: () => attempt(exportSaved(id, name)) },
            { label: "Import…", run: () => attempt(importSaved(id)) },
          ]}
        />
      </header>
      {link?.failure && <FailureCard failure={link.failure} />}
      <ul className="saved-list">
        {saved.map((one, index) => (
          <Row
            key={one.call.name}
            saved={one}
            link={link}
            canRun={canRun}
            first={index === 0}
            last={index === saved.length - 1}
          />
        ))}
      </ul>
    </section>
  );
}

type RowProps = { saved: Saved; link: SavedLink | undefined; canRun: boolean; first: boolean; last: boolean };

function Row({ saved, link, canRun, first, last }: RowProps) {
  const { server, call, verdict } = saved;
  const { name } = call;
  const made = useCalls().find(({ id }) => id === verdict?.call);
  const request = verdict?.request ?? made?.request;
  const state = verdict?.state ?? "unrun";
  const [Mark, tone] = MARKS[state];
  const open = () => {
    // The window keeps only its latest calls at hand.
    if (request && !made) return revealRecord(request);
    const item = { server, kind: call.kind, key: call.key };
    fillArguments(item, made?.arguments ?? call.arguments);
    writeViewState(`meta:${itemId(item)}`, indentJson(call.meta ?? "{}"));
    showCall(item, made?.id);
    selectItem(item);
  };
  const move = (by: number) => () => attempt(rpc("saved_move", { server, name, by }));
  const remove = () =>
    askFirst({
      title: `Remove ${name}?`,
      body: `Its arguments and expectations are deleted${link ? ` from ${link.path}` : ". Exported files stay as they are"}.`,
      action: "Remove",
      danger: true,
      run: () => rpc("saved_remove", { server, call }),
    });
  return (
    <li className="saved-row" data-state={state}>
      <div className="row">
        <button type="button" className="saved-call" onClick={open}>
          <Mark size={13} className={tone} role="img" aria-label={state === "unrun" ? "not run" : state} />
          <span className="truncate" title={name}>
            {name}
          </span>
          <code className="truncate">
            {call.key} <span className="muted">{call.arguments.slice(0, 200)}</span>
          </code>
          <span className="muted truncate" title={describe(call)}>
            {describe(call)}
          </span>
          <code className="muted">{verdict?.duration != null && formatDuration(verdict.duration)}</code>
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
      {verdict?.problems.map((miss) => (
        <p key={miss} className="saved-miss mono prose tone-error">
          {miss}
        </p>
      ))}
    </li>
  );
}

function describe({ expect: { noError, mustFail, values, maxTokens, maxMs }, keep }: SavedCall): string {
  const parts = [
    noError && "no error",
    mustFail && "a failure",
    values.length > 0 && (values.length === 1 ? "1 value" : `${values.length} values`),
    maxTokens !== null && `≤ ${formatCount(maxTokens)} tok`,
    maxMs !== null && `≤ ${formatCount(maxMs)} ms`,
  ];
  const kept = Object.keys(keep).length > 0 ? ` · keeps ${Object.keys(keep).join(", ")}` : "";
  return `expects ${parts.filter(Boolean).join(" · ") || "any reply"}${kept}`;
}
