import { Copy } from "lucide-react";
import { useState } from "react";
import { useCommand, useServerName } from "../../backend";
import { Button, IconButton } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Checkbox } from "../../components/Input";
import { JsonText } from "../../components/JsonText";
import { FailureCard } from "../../components/Problems";
import { Select } from "../../components/Select";
import type { Host, ServerId } from "../../generated/api";
import { closeHostDialogs, hostOptions, titleOf, useHosts } from "../../state/hosts";
import { attempt, copyText } from "../../state/toasts";
import { useViewState } from "../../state/viewState";

const copy = (text: string) => attempt(copyText(text));

/** A server as an entry for a host's config, directly or through the tap. */
export function SnippetDialog({ server, tap: startsTapped }: { server: ServerId; tap: boolean }) {
  const name = useServerName(server);
  const hosts = useHosts();
  const [host, setHost] = useViewState<Host>("snippet-host", "claude-desktop");
  const [tap, setTap] = useState(startsTapped);
  const {
    data: snippet,
    error,
    isPlaceholderData,
  } = useCommand("host_snippet", { server, host, tap }, [], { keepPrevious: true, gcTime: 0 });
  const [userFile, projectFile] = snippet?.places ?? [];
  return (
    <Dialog title={`Use ${name} in a host`} onClose={closeHostDialogs}>
      <div className="dialog-body stack snippet">
        <div className="row">
          <Select
            label="Host"
            value={host}
            options={hostOptions(hosts.filter(({ hasSnippet }) => hasSnippet))}
            onChange={setHost}
          />
          <Checkbox checked={tap} onChange={setTap}>
            Through Merak's tap, to watch the traffic here
          </Checkbox>
        </div>
        {error && <FailureCard failure={error} />}
        {snippet?.run && (
          <>
            <p className="muted">Keep this running in a terminal:</p>
            <div className="well row snippet-run">
              <code className="grow prose">{snippet.run}</code>
              <IconButton icon={Copy} label="Copy the command" onPress={() => copy(snippet.run ?? "")} />
            </div>
          </>
        )}
        {snippet && (
          <>
            <p className="muted prose">
              Add this to <code>{userFile}</code>
              {projectFile && (
                <>
                  {" "}
                  or to a project's <code>{projectFile}</code>
                </>
              )}
              , then restart {titleOf(hosts, host)}:
            </p>
            <pre className="well" aria-busy={isPlaceholderData}>
              {snippet.text.startsWith("{") ? <JsonText text={snippet.text} /> : snippet.text}
            </pre>
            {snippet.notes.map((note) => (
              <p key={note} className="prose host-note">
                {note}
              </p>
            ))}
          </>
        )}
      </div>
      <footer>
        <p className="grow muted">It holds none of the server's secrets.</p>
        <Button
          variant="primary"
          isDisabled={!snippet || isPlaceholderData}
          onPress={() => snippet && copy(snippet.text)}
        >
          Copy
        </Button>
      </footer>
    </Dialog>
  );
}
