import { RefreshCw } from "lucide-react";
import { Button } from "../../components/Button";
import { Disclosure } from "../../components/Disclosure";
import type { CallView, ItemRef, Rerun, ServerView } from "../../generated/api";
import { formatClock, formatCount } from "../../lib/format";
import { sameItem, selectItem } from "../../state/selection";
import { ChangeList, summarizeChanges } from "../findings/ChangeList";
import { DiffView } from "../history/DiffView";
import { useRestart } from "./actions";
import "./watch.css";

/** What was saved, and what that changed in the server's offer. `beside` is the item on show. */
export function RestartNote({ server, beside = null }: { server: ServerView; beside?: ItemRef | null }) {
  const restart = useRestart(server.name);
  if (!restart) return null;
  const { at, files, count, changes, rerun } = restart;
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
        <Disclosure key={at} label={summarizeChanges(changes)} initiallyOpen>
          <div className="restart-changes">
            <ChangeList server={server.name} diff={changes} />
          </div>
        </Disclosure>
      )}
      {rerun && <RerunLine rerun={rerun} isBeside={sameItem(rerun.item, beside)} />}
    </div>
  );
}

function RerunLine({ rerun: { item, skipped }, isBeside }: { rerun: Rerun; isBeside: boolean }) {
  if (isBeside && skipped === null) return null;
  return (
    <div className="row restart-rerun">
      <span className="grow muted prose">
        <code>{item.key}</code> {skipped === null ? "was called again." : `was not called again: ${skipped}.`}
      </span>
      {!isBeside && (
        <Button variant="quiet" onPress={() => selectItem(item)}>
          Show
        </Button>
      )}
    </div>
  );
}

/** For the call that a save has repeated: how its result differs from the one before. */
export function RerunDiff({ call }: { call: CallView }) {
  const rerun = useRestart(call.server)?.rerun;
  if (rerun?.call !== call.id || !rerun.before || !call.reply) return null;
  return <DiffView old={rerun.before} next={call} title="Since the save" />;
}
