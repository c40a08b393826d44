import { useState } from "react";
import { rpc, useCommand, useServer } from "../../backend";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import type { SignInVisit } from "../../generated/api";
import { selectServer } from "../../state/selection";
import { attempt } from "../../state/toasts";
import { ServerDot } from "../../widgets/ServerDot";
import { WaitingCard } from "../../widgets/WaitingCard";
import { Address, cautions } from "../../widgets/WebAddress";
import "./sign-in.css";

/** The browser opens once the user has seen where it goes. Like a server's question, this blocks no other work. */
export function SignInPrompt() {
  const visit = useCommand("sign_in_visits", {}, ["servers"]).data?.[0];
  return visit ? <Card key={visit.address} {...visit} /> : null;
}

function Card({ server: id, address }: SignInVisit) {
  const server = useServer(id);
  const name = server?.name;
  const [wasOpened, setOpened] = useState(false);
  const url = new URL(address);
  const scopes = url.searchParams.get("scope");
  const open = () => rpc("sign_in_open", { server: id }).then(() => setOpened(true));
  return (
    <WaitingCard className="sign-in-prompt" aria-label={`Sign in to ${name}`}>
      <header className="row">
        {server && <ServerDot server={server} />}
        <h2 className="truncate" aria-live="polite">
          Sign in to {name}
        </h2>
        <Badge>OAuth</Badge>
        <span className="question-tools">
          <Button variant="quiet" onPress={() => selectServer(id)}>
            Steps
          </Button>
        </span>
      </header>
      <div className="question-body stack">
        <p className="prose">
          You sign in at <b>{url.host}</b>, and Merak asks for {scopes ? <code>{scopes}</code> : "no particular scope"}.
        </p>
        <p className="well mono prose">
          <Address url={url} />
        </p>
        {cautions(url).map((caution) => (
          <p key={caution} className="tone-warning">
            {caution}
          </p>
        ))}
        <p className="muted" role="status">
          {wasOpened
            ? "Approve the sign-in in the browser. If it does not know this client, cancel and sign in again."
            : "The request goes on once you approve it."}
        </p>
      </div>
      <footer className="row">
        <Button variant="quiet" onPress={() => attempt(rpc("sign_in_cancel", { server: id }))}>
          Cancel
        </Button>
        <span className="grow" />
        <Button onPress={() => attempt(navigator.clipboard.writeText(address))}>Copy address</Button>
        <Button variant={wasOpened ? "plain" : "primary"} onPress={() => attempt(open())}>
          {wasOpened ? "Open again" : "Open the browser"}
        </Button>
      </footer>
    </WaitingCard>
  );
}
