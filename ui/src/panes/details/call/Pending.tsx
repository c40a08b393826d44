import { useCommand, useServer } from "../../../backend";
import { Badge } from "../../../components/Badge";
import { Button } from "../../../components/Button";
import { GetStreamWarning } from "../../../features/servers/WaitingList";
import type { CallView } from "../../../generated/api";
import { MODIFIER, useNow } from "../../../lib/hooks";
import { showQuestion, useQuestions } from "../../../state/questions";

const SUSPICIOUS_WAIT = 3000;

export function Pending({ call }: { call: CallView }) {
  const server = useServer(call.server);
  const now = useNow(true);
  const { progress, task } = call;
  const question = useQuestions().find((open) => open.server === call.server && open.call === call.request?.seq);
  const visits = useCommand("sign_in_visits", {}, ["servers"]).data;
  if (visits?.some((visit) => visit.server === call.server))
    return <p className="result-note">Waiting for you to sign in. The call is sent again once you have.</p>;
  if (question) {
    return (
      <div className="result-note row">
        <span className="grow">The server waits for your answer.</span>
        <kbd className="muted">{MODIFIER} J</kbd>
        <Button onPress={() => showQuestion(question.id)}>Answer</Button>
      </div>
    );
  }
  return (
    <div className="result-note stack">
      <div className="row">
        <span className="grow prose">
          {progress?.message ?? task?.message ?? (progress || task ? "Working…" : "Waiting for the reply…")}
        </span>
        {task && <Badge title={task.id}>task · {task.status.replace("_", " ")}</Badge>}
        {progress && (
          <code className="muted">
            {progress.total ? `${progress.progress} of ${progress.total}` : progress.progress}
          </code>
        )}
      </div>
      {progress?.total ? <progress aria-label="Progress" value={progress.progress} max={progress.total} /> : null}
      {server && !progress && !task && now - call.startedAt > SUSPICIOUS_WAIT && <GetStreamWarning server={server} />}
    </div>
  );
}
