import type { FormEvent } from "react";
import { rpc, useCommand } from "../../backend";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Input } from "../../components/Input";
import { Section } from "../../components/Section";
import { useOneAtATime } from "../../lib/hooks";
import { attempt } from "../../state/toasts";
import { useViewState } from "../../state/viewState";
import "./steering.css";

/** Messages to the agent whose session this server is, if it is one. */
export function SteeringBox({ server }: { server: string }) {
  const session = useCommand("agent_sessions", {}, ["servers"]).data?.find((session) => session.server === server);
  const [message, setMessage] = useViewState(`steering:${server}`, "");
  const sendOnce = useOneAtATime((session: string) =>
    attempt(rpc("steer", { session, message }).then(() => setMessage(""))),
  );
  if (!session) return null;
  const send = (event: FormEvent) => {
    event.preventDefault();
    if (message.trim()) sendOnce(session.sessionId);
  };
  const messages = [
    ...session.delivered.map(({ message }) => ({ message, isDelivered: true })),
    ...session.queued.map((message) => ({ message, isDelivered: false })),
  ].map((entry, place) => ({ ...entry, place }));
  return (
    <Section title="Steer the agent" aside={<code className="muted">{session.sessionId}</code>}>
      <form className="row" onSubmit={send}>
        <Input
          className="grow"
          aria-label="Message to the agent"
          placeholder="Try it with an empty list"
          value={message}
          onChange={setMessage}
        />
        <Button type="submit" variant="primary" isDisabled={!message.trim()}>
          Send
        </Button>
      </form>
      {messages.length === 0 && <p className="muted">A message reaches the agent with this session's next reply.</p>}
      <ol className="steering-messages" aria-live="polite">
        {messages.reverse().map(({ message, isDelivered, place }) => (
          <li key={place}>
            <span className="grow prose">{message}</span>
            <Badge tone={isDelivered ? "ok" : "warning"}>{isDelivered ? "delivered" : "queued"}</Badge>
          </li>
        ))}
      </ol>
    </Section>
  );
}
