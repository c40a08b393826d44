import type { ReactNode } from "react";
import { Button } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { Input } from "../../components/Input";
import { FailureCard } from "../../components/Problems";
import type { Failure, PressureRun, ServerView } from "../../generated/api";
import { connect, isReachable } from "../../state/servers";
import { attempt } from "../../state/toasts";
import "./pressure.css";

/** In place of the controls, while the server's tools are not known. */
export function NoTools({ server }: { server: ServerView | undefined }) {
  if (!server) return <Empty title="No server to test">Add one on the left.</Empty>;
  if (isReachable(server)) return <Empty title={`${server.name} lists no tools`} />;
  const action = (
    <Button isDisabled={server.state === "connecting"} onPress={() => attempt(connect(server.id))}>
      Connect
    </Button>
  );
  return (
    <Empty title={`The tools of ${server.name} are not known yet`} action={action}>
      Connect it to list them.
    </Empty>
  );
}

/** Why a run has no results, or only some, or old ones. */
export function RunNotes({ run, cutShort }: { run: PressureRun; cutShort: Failure | null | undefined }) {
  const failure = run.failure ?? cutShort;
  return (
    <>
      {failure?.code === "cancelled" ? (
        <p className="tone-warning">Stopped before its end.</p>
      ) : (
        failure && <FailureCard failure={failure} />
      )}
      {run.isOutdated && <p className="tone-warning">The server has been restarted since this run began.</p>}
    </>
  );
}

type NumberProps = { label: ReactNode; placeholder: string; value: string; onChange: (text: string) => void };

export function NumberField({ label, ...input }: NumberProps) {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: Input is the control.
    <label className="pressure-field">
      <span className="muted">{label}</span>
      <Input inputMode="decimal" {...input} />
    </label>
  );
}
