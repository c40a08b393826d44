import { rpc, useServer } from "../../backend";
import { Button } from "../../components/Button";
import { Section } from "../../components/Section";
import type { ServerId, ServerView } from "../../generated/api";
import { connect } from "../../state/servers";
import { attempt } from "../../state/toasts";

async function passOn({ id, name, profile }: ServerView, variable: string): Promise<void> {
  const passEnv = [...(profile.passEnv ?? []), variable];
  await rpc("server_save", { server: id, name, profile: { ...profile, passEnv }, secret: [] });
  await connect(id);
}

/** The variables with secrets that the server's process did not inherit, each with a button that passes it on. */
export function WithheldVariables({ server }: { server: ServerView }) {
  if (server.withheldVariables.length === 0) return null;
  return (
    <Section title="Withheld variables">
      <p className="muted">These hold secrets, so the server did not inherit them. Passing one on restarts it.</p>
      {server.withheldVariables.map((variable) => (
        <div key={variable} className="row">
          <span className="grow truncate mono">{variable}</span>
          <Button aria-label={`Pass on ${variable}`} onPress={() => attempt(passOn(server, variable))}>
            Pass on
          </Button>
        </div>
      ))}
    </Section>
  );
}

/** The same below a failed call, once one has failed as if for want of credentials. */
export function WithheldVariablesOfFailedCall({ server: id }: { server: ServerId }) {
  const server = useServer(id);
  const lacksCredentials = server?.findings.some(({ rule }) => rule === "withheld-variable");
  return server && lacksCredentials ? <WithheldVariables server={server} /> : null;
}
