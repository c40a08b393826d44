import { RefreshCw } from "lucide-react";
import { rpc } from "../../backend";
import { Button } from "../../components/Button";
import { Disclosure } from "../../components/Disclosure";
import type { CallView, ItemRef, Repeat, ServerView } from "../../generated/api";
import { formatClock, formatCount } from "../../lib/format";
import { MODIFIER } from "../../lib/hooks";
import { useShortcutAction } from "../../state/palette";
import { sameItem, selectItem } from "../../state/selection";
import { attempt } from "../../state/toasts";
import { ChangeList, summarizeChanges } from "../../widgets/changes/ChangeList";
import { DiffView } from "../../widgets/changes/DiffView";
import { useRestartOnSave } from "./actions";
import "./restart-on-save.css";

/** What was saved, and what that changed in the server's catalog. `beside` is the item on show. */
export function RestartNote({ server, beside = null }: { server: ServerView; beside?: ItemRef | null }) {
  const restart = useRestartOnSave(server.id)?.latest;
  if (!restart) return null;
  const { at, files, count, changes, repeat } = restart;
  const failure = changes ? null : server.failure;
  const isChanged = changes !== null && changes.changes.length > 0;
  const waiting = server.state === "idle" ? "stopped" : "restarting…";
  const outcome = failure ? "did not start" : changes ? (isChanged ? "restarted" : "same tools") : waiting;
  return (
    <div className="restart-note" data-failed={failure !== null}>
      <div className="row" role="status">
        <RefreshCw size={12} aria-hidden />
        <code className="truncate" title={files.join("\n")}>
          {files[0]}
        </code>
        {count > 1 && <span className="muted">+{formatCount(count - 1)}</span>}
        <span className="grow muted">saved {formatClock(at).slice(0, 8)}</span>
        <span className={failure ? "tone-error" : "muted"}>{outcome}</span>
      </div>
      {failure && beside && <pre className="well">{[...failure.detail, failure.message].join("\n")}</pre>}
      {isChanged && (
        <Disclosure key={at} label={summarizeChanges(changes)} initiallyOpen={!beside}>
          <div className="restart-changes">
            <ChangeList server={server.id} diff={changes} />
          </div>
        </Disclosure>
      )}
      {repeat && <RepeatLine server={server} repeat={repeat} isBeside={sameItem(repeat.item, beside)} />}
    </div>
  );
}

function RepeatLine({ server, repeat, isBeside }: { server: ServerView; repeat: Repeat; isBeside: boolean }) {
  const { item } = repeat;
  const accept = () => attempt(rpc("repeat_accept", { server: server.id }));
  const allow = () => attempt(rpc("repeat_allow", { server: server.id, tool: item.key, allowed: true }).then(accept));
  const isOffered = repeat.state === "offered";
  useShortcutAction(`Call ${item.key} again`, "Mod+g", isOffered ? accept : undefined);
  if (isBeside && repeat.state === "made") return null;
  return (
    <div className="row restart-repeat">
      <span className="grow muted prose">
        <code>{item.key}</code>{" "}
        {repeat.state === "made" ? "was called again." : `was not called again: ${repeat.reason}.`}
      </span>
      {isOffered && (
        <Button onPress={accept}>
          Call again <kbd>{MODIFIER} G</kbd>
        </Button>
      )}
      {isOffered && !server.profile.repeatOnSave?.includes(item.key) && (
        <Button variant="quiet" onPress={allow}>
          On every save
        </Button>
      )}
      {!isBeside && (
        <Button variant="quiet" onPress={() => selectItem(item)}>
          Show
        </Button>
      )}
    </div>
  );
}

/** For the call that a save has repeated: how its result differs from the one before. */
export function RepeatDiff({ call }: { call: CallView }) {
  const repeat = useRestartOnSave(call.server)?.latest?.repeat;
  if (repeat?.state !== "made" || repeat.call !== call.id || !repeat.before || !call.reply) return null;
  return <DiffView old={repeat.before} next={call} title="Since the save" />;
}
