import { Badge } from "../../../components/Badge";
import { Button } from "../../../components/Button";
import { FailureCard } from "../../../components/Problems";
import { HandshakeFacts } from "../../../features/servers/HandshakeFacts";
import { SteeringBox } from "../../../features/steering/SteeringBox";
import type { ServerView } from "../../../generated/api";
import { exportCapture } from "../../../state/captures";
import { ServerDot } from "../../../widgets/ServerDot";

/** A server that another program talks to, or did: a host through a tap, an agent, or an earlier run. */
export function ObservedServerPane({ server }: { server: ServerView }) {
  const { id, name, observed, run, handshake, failure } = server;
  const isLive = observed === "live";
  return (
    <div className="detail server-pane">
      <header className="row">
        <ServerDot server={server} />
        <h2 className="detail-title">{name}</h2>
        <Badge tone={isLive ? "ok" : undefined}>{isLive ? "watching" : "recorded"}</Badge>
      </header>
      <div className="row">
        <p className="muted grow">
          {isLive ? "Another program holds this connection." : "This is what its capture holds."}
        </p>
        {run && <Button onPress={() => exportCapture(run.capture, name)}>Export…</Button>}
      </div>
      {failure && <FailureCard failure={failure} />}
      {isLive && <SteeringBox key={id} server={name} />}
      {handshake && <HandshakeFacts server={server} handshake={handshake} />}
    </div>
  );
}
