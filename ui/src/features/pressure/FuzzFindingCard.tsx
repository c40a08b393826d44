import { rpc } from "../../backend";
import { Button } from "../../components/Button";
import { JsonText } from "../../components/JsonText";
import type { FuzzFinding, ServerId } from "../../generated/api";
import { formatBytes, plural } from "../../lib/format";
import { useSavedCalls } from "../../state/savedCalls";
import { showTests } from "../../state/tests";
import { revealRecord } from "../../state/timeline";
import { attempt, copyText } from "../../state/toasts";

const SHOWN_CHARACTERS = 240;

type Props = { server: ServerId; capture: string; finding: FuzzFinding };

export function FuzzFindingCard({ server, capture, finding }: Props) {
  const { rule, severity, message, fix, seq, count, test, command } = finding;
  const isSaved = useSavedCalls().data?.some((saved) => saved.server === server && saved.call.name === test?.name);
  return (
    <div className="problem fuzz-finding" data-severity={severity}>
      <div className="row">
        <code className={`tone-${severity}`}>{rule}</code>
        <span className="muted truncate">{count > 1 && `in ${plural(count, "case")}`}</span>
      </div>
      <p className="prose">{message}</p>
      {test && (
        <pre className="well">
          <JsonText text={test.arguments.slice(0, SHOWN_CHARACTERS)} />
          {test.arguments.length > SHOWN_CHARACTERS && (
            <span className="muted">… {formatBytes(test.arguments.length)}</span>
          )}
        </pre>
      )}
      <p className="muted prose">{fix}</p>
      <div className="row wrap fuzz-actions">
        {seq > 0 && (
          <Button variant="quiet" onPress={() => revealRecord({ capture, seq })}>
            Show message
          </Button>
        )}
        {command && (
          <Button variant="quiet" onPress={() => attempt(copyText(command))}>
            Copy as command
          </Button>
        )}
        {test && (
          <Button
            onPress={() =>
              isSaved ? showTests("Saved calls") : attempt(rpc("saved_put", { server, call: test, previous: null }))
            }
          >
            {isSaved ? "Show saved test" : "Save as test"}
          </Button>
        )}
      </div>
    </div>
  );
}
