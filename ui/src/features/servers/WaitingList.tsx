import { rpc, useCommand } from "../../backend";
import { Button } from "../../components/Button";
import { Section } from "../../components/Section";
import type { ServerId, ServerView } from "../../generated/api";
import { formatDuration } from "../../lib/format";
import { useNow } from "../../lib/hooks";
import { connect } from "../../state/servers";
import { attempt } from "../../state/toasts";

const useWaiting = (server: ServerId) =>
  useCommand("server_waiting", { server }, ["servers", "waiting"], { gcTime: 0 }).data ?? [];

/** The requests that have no reply yet and the streams that are open, which is where a hang shows. */
export function WaitingList({ server }: { server: ServerView }) {
  const waiting = useWaiting(server.id);
  const now = useNow(waiting.length > 0);
  if (waiting.length === 0) return null;
  return (
    <Section title="Pending requests and open streams">
      {waiting.map(({ label, since, stream }) => (
        <p key={`${label} ${since}`} className="row mono">
          <span className="grow truncate">{label}</span>
          <span className="muted">
            {stream ? "open" : "waiting"} {formatDuration(Math.max(0, now - since))}
          </span>
        </p>
      ))}
      {waiting.some(({ stream }) => !stream) && <GetStreamWarning server={server} />}
    </Section>
  );
}

/** A server with one worker can spend it on the standing GET stream, and then answers nothing. */
export function GetStreamWarning({ server: { id, name, profile, handshake } }: { server: ServerView }) {
  const hasGetStream = useWaiting(id).some(({ stream, label }) => stream && label.includes("GET"));
  if (!hasGetStream || profile.noGetStream || handshake?.transport === "sse") return null;
  const reconnect = async () => {
    await rpc("server_save", { server: id, name, profile: { ...profile, noGetStream: true }, secret: [] });
    await connect(id);
  };
  return (
    <div className="problem" data-severity="warning">
      <p>The GET stream is open. A server with one worker cannot answer anything else meanwhile.</p>
      <Button onPress={() => attempt(reconnect())}>Run without the GET stream</Button>
    </div>
  );
}
