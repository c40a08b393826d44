import { Button } from "../../components/Button";
import type { ServerView } from "../../generated/api";
import { connect, restartVerb } from "../../state/servers";
import { attempt } from "../../state/toasts";

/** Says so while a server runs with its profile as that was before an edit. */
export function OutdatedNote({ server }: { server: ServerView }) {
  return (
    server.outdated && (
      <p className="row server-outdated tone-warning" role="status">
        <span className="grow truncate">Your edit to its profile is not in use yet.</span>
        <Button variant="quiet" onPress={() => attempt(connect(server.id))}>
          {restartVerb(server)} now
        </Button>
      </p>
    )
  );
}
