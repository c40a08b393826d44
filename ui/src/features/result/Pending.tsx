import { useServer } from "../../backend";
import type { CallView } from "../../generated/api";
import { useNow } from "../../lib/hooks";
import { GetStreamOffer } from "../servers/WaitingList";

const SUSPICIOUS_WAIT = 3000;

export function Pending({ call }: { call: CallView }) {
  const server = useServer(call.server);
  const now = useNow(true);
  const { progress } = call;
  return (
    <div className="result-note stack">
      <div className="row">
        <span className="grow prose">{progress?.message ?? (progress ? "Working…" : "Waiting for the reply…")}</span>
        {progress && (
          <code className="muted">
            {progress.total ? `${progress.progress} of ${progress.total}` : progress.progress}
          </code>
        )}
      </div>
      {progress?.total ? <progress aria-label="Progress" value={progress.progress} max={progress.total} /> : null}
      {server && !progress && now - call.startedAt > SUSPICIOUS_WAIT && <GetStreamOffer server={server} />}
    </div>
  );
}
