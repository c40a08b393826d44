import { rpc, useCatalog, useServer } from "../../backend";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { Menu } from "../../components/Menu";
import { FailureCard } from "../../components/Problems";
import { Facts, Section } from "../../components/Section";
import { useSelection } from "../../state/selection";
import { attempt } from "../../state/toasts";
import { KINDS } from "../catalog/items";
import { ClientSection } from "../client/ClientSection";
import { ServerFindings } from "../findings/Marks";
import { Subscriptions } from "../request/RequestParts";
import { SignInSection } from "../sign-in/SignInSection";
import { SkillsSection } from "../skills/SkillsSection";
import { WatchSection } from "../watch/WatchSection";
import { connect, editServer, isRunning, serverActions } from "./actions";
import { HandshakeFacts } from "./HandshakeFacts";
import { hideSecrets } from "./profile";
import { ServerDot } from "./ServerList";
import { WaitingList } from "./WaitingList";
import { WatchedPane } from "./WatchedPane";

/** How the selected server is doing: its failure, its handshake and what it has done wrong. */
export function ServerPane() {
  const server = useServer(useSelection((selection) => selection.server));
  const { data: catalog } = useCatalog(server);
  if (!server)
    return (
      <Empty title="No server selected">
        Pick one on the left to see its handshake, its findings, or why it failed.
      </Empty>
    );
  if (server.watching) return <WatchedPane server={server} />;
  const { name, state, profile, failure, handshake } = server;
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
        <Button variant={isRunning(server) ? "plain" : "primary"} onPress={() => attempt(connect(name))}>
          {state === "idle" ? "Connect" : "Restart"}
        </Button>
        {isRunning(server) && <Button onPress={() => attempt(rpc("server_disconnect", { name }))}>Disconnect</Button>}
        <Button onPress={() => editServer(server)}>Edit</Button>
        <span className="grow" />
        <Menu label="More actions" actions={serverActions(server)} />
      </div>
      {state === "connecting" && (
        <p className="muted" role="status">
          Now: {server.step ?? "connect"}…
        </p>
      )}
      <WatchSection server={server} />
      {failure && <FailureCard failure={failure} />}
      {catalog?.problems.map(({ kind, failure }) => (
        <FailureCard key={kind} failure={{ ...failure, step: `list ${KINDS[kind].many.toLowerCase()}` }} />
      ))}
      <SignInSection server={server} />
      <WaitingList server={server} />
      <ServerFindings key={`findings ${name}`} server={name} />
      {handshake && <HandshakeFacts server={server} handshake={handshake} />}
      <Subscriptions server={server} />
      <SkillsSection key={name} server={server} />
      <ClientSection server={server} />
      <Section title="Profile">
        <Facts
          facts={[
            ["Command", profile.command],
            ["Arguments", hideSecrets(profile.args?.map((argument) => argument || '""').join("\n"))],
            ["Folder", profile.cwd],
            ["Environment", Object.keys(profile.env ?? {}).join("\n")],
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
