import { rpc, useCatalog, useServer } from "../../../backend";
import { Badge } from "../../../components/Badge";
import { Button } from "../../../components/Button";
import { Empty } from "../../../components/Empty";
import { Menu } from "../../../components/Menu";
import { FailureCard } from "../../../components/Problems";
import { Facts, Section } from "../../../components/Section";
import { ClientSection } from "../../../features/client/ClientSection";
import { ServerFindings } from "../../../features/findings/Summaries";
import { Subscriptions } from "../../../features/request/RequestParts";
import { RestartOnSaveSection } from "../../../features/restart-on-save/RestartOnSaveSection";
import { editServer, serverActions } from "../../../features/servers/actions";
import { HandshakeFacts } from "../../../features/servers/HandshakeFacts";
import { OutdatedNote } from "../../../features/servers/OutdatedNote";
import { WaitingList } from "../../../features/servers/WaitingList";
import { WithheldVariables } from "../../../features/servers/WithheldVariables";
import { SignInSection } from "../../../features/sign-in/SignInSection";
import { SkillsSection } from "../../../features/skills/SkillsSection";
import type { ServerView } from "../../../generated/api";
import { hideSecrets } from "../../../lib/storedSecrets";
import { KINDS } from "../../../state/items";
import { useSelection } from "../../../state/selection";
import { connect, isRunning, restartVerb } from "../../../state/servers";
import { attempt } from "../../../state/toasts";
import { ServerDot } from "../../../widgets/ServerDot";
import { ObservedServerPane } from "./ObservedServerPane";
import "./server.css";

/** How the selected server is doing: its failure, its handshake and what it has done wrong. */
export function ServerPane() {
  const server = useServer(useSelection((selection) => selection.server));
  if (!server)
    return (
      <Empty title="No server selected">
        Pick one on the left to see its handshake, its findings, or why it failed.
      </Empty>
    );
  if (server.observed) return <ObservedServerPane server={server} />;
  const { id, name, state, profile, failure, handshake } = server;
  return (
    <div className="detail server-pane">
      <header className="row">
        <ServerDot server={server} />
        <h2 className="detail-title">{name}</h2>
        {!server.saved && <Badge>not saved</Badge>}
        <Badge tone={state === "connected" ? "ok" : state === "failed" ? "error" : undefined}>
          {state === "idle" ? "not connected" : state}
        </Badge>
      </header>
      <div className="row">
        <Button variant={isRunning(server) ? "plain" : "primary"} onPress={() => attempt(connect(id))}>
          {state === "idle" ? "Connect" : restartVerb(server)}
        </Button>
        {isRunning(server) && (
          <Button onPress={() => attempt(rpc("server_disconnect", { server: id }))}>Disconnect</Button>
        )}
        <Button onPress={() => editServer(server)}>Edit</Button>
        <span className="grow" />
        <Menu label="More actions" actions={serverActions(server)} />
      </div>
      {state === "connecting" && (
        <p className="muted" role="status">
          Now: {server.step ?? "connect"}…
        </p>
      )}
      <OutdatedNote server={server} />
      <RestartOnSaveSection server={server} />
      {failure && <FailureCard failure={failure} />}
      <ListFailures server={server} />
      {failure && <WithheldVariables server={server} />}
      <SignInSection server={server} />
      {handshake && <HandshakeFacts server={server} handshake={handshake} />}
      <ClientSection server={server} />
      {/* These come and go by themselves, so they stand below what can be pressed at once. */}
      <Subscriptions server={server} />
      <SkillsSection key={id} server={server} />
      <WaitingList server={server} />
      <ServerFindings key={`findings ${id}`} server={id} />
      {!failure && <WithheldVariables server={server} />}
      <Section title="Profile">
        <Facts
          facts={[
            ["Command", hideSecrets(profile.command)],
            ["Arguments", hideSecrets(profile.args?.map((argument) => argument || '""').join("\n"))],
            ["Folder", profile.cwd],
            ["Environment", Object.keys(profile.env ?? {}).join("\n")],
            ["Passed on", profile.passEnv?.join("\n")],
            ["URL", hideSecrets(profile.url)],
            ["Headers", Object.keys(profile.headers ?? {}).join("\n")],
            ["CA file", profile.caFile],
            ["Certificate", profile.clientCertFile],
            ["Proxy", hideSecrets(profile.proxy)],
            ["GET stream", profile.noGetStream && "off"],
          ]}
        />
      </Section>
    </div>
  );
}

function ListFailures({ server }: { server: ServerView }) {
  return useCatalog(server).data?.problems.map(({ kind, failure }) => (
    <FailureCard key={kind} failure={{ ...failure, step: `list ${KINDS[kind].many.toLowerCase()}` }} />
  ));
}
