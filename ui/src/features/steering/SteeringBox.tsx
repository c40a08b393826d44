import { type FormEvent, useState } from "react";
import { rpc, useCommand } from "../../backend";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Input } from "../../components/Input";
import { Section } from "../../components/Section";
import { attempt } from "../../state/toasts";
import "./steering.css";

/** Messages to the agent whose session this server is, if it is one. */
export function SteeringBox({ server }: { server: string }) {
  const session = useCommand("agent_sessions", {}, ["servers"]).data?.find((session) => session.server === server);
  const [message, setMessage] = useState("");
  if (!session) return null;
  const send = (event: FormEvent) => {
    event.preventDefault();
    if (message.trim()) attempt(rpc("steer", { session: session.sessionId, message }).then(() => setMessage("")));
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
