import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import type { ServerView } from "../../generated/api";
import { exportCapture } from "../captures/actions";
import { SteeringBox } from "../steering/SteeringBox";
import { HandshakeFacts } from "./HandshakeFacts";
import { ServerDot } from "./ServerList";

/** A server that another program talks to, or did: a host through a tap, an agent, or an earlier run. */
export function WatchedPane({ server }: { server: ServerView }) {
  const { name, watching, capture, handshake } = server;
  const isLive = watching === "live";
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
        {capture && <Button onPress={() => exportCapture(capture, name)}>Export…</Button>}
      </div>
      {isLive && <SteeringBox key={name} server={name} />}
      {handshake && <HandshakeFacts server={server} handshake={handshake} />}
    </div>
  );
}
