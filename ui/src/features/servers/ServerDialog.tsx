import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { queryClient, rpc, serversQuery, toFailure, useCommand, useServers } from "../../backend";
import { Button } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Input } from "../../components/Input";
import { Setting } from "../../components/Section";
import type { Profile, ServerView } from "../../generated/api";
import { useOneAtATime } from "../../lib/hooks";
import { selectServer } from "../../state/selection";
import { connect, isRunning, restartVerb, unusedName } from "../../state/servers";
import { useServerDialog } from "./actions";
import { BundledServers } from "./BundledServers";
import { ProfileFields } from "./ProfileFields";
import { draftOfProfile, type Edits, edited, profileOfDraft, withEdit } from "./profile";
import { SettingInput } from "./SettingInput";

const close = () => useServerDialog.setState({ editing: null });

export function ServerDialog() {
  const { editing } = useServerDialog();
  if (!editing) return null;
  return (
    <Dialog title={editing === "new" ? "Add a server" : `Edit ${editing.name}`} onClose={close}>
      <ServerForm server={editing === "new" ? undefined : editing} />
    </Dialog>
  );
}

type Target = { name: string; profile: Profile };

function ServerForm({ server }: { server: ServerView | undefined }) {
  const servers = useServers();
  const [pasted, setPasted] = useState("");
  const [edits, setEdits] = useState<Edits>({});
  const [typedName, setTypedName] = useState(server?.name);
  const parsed = useCommand("target_parse", pasted.trim() ? { text: pasted } : null, [], {
    keepPrevious: true,
    gcTime: 0,
  });
  const fieldsOf = ({ name, profile }: Target) => ({
    name: typedName ?? (name && unusedName(name, servers)),
    draft: edited(draftOfProfile(profile), edits),
  });
  const base = server ?? { name: "", profile: {} };
  const { name, draft } = fieldsOf(parsed.data ?? base);
  // A new name begins a new capture, and so a new connection.
  const isRestartedByRenaming = server?.state === "connected" && name.trim() !== server.name;

  // Once all of the text is replaced it names another server, which must not get this one's keys.
  const forgetEditsIfReplaced = ({
    currentTarget: { selectionStart, selectionEnd },
  }: {
    currentTarget: HTMLInputElement;
  }) => {
    if (pasted !== "" && selectionStart === 0 && selectionEnd === pasted.length) setEdits({});
  };
  const changePasted = (text: string) => {
    if (text === "") setEdits({});
    setPasted(text);
  };

  const save = useMutation({
    mutationFn: async (thenConnect: boolean) => {
      // Enter can come before the last key has been parsed.
      const target = pasted.trim() ? await rpc("target_parse", { text: pasted }) : base;
      const fields = fieldsOf(target);
      const name = fields.name.trim();
      const id = await rpc("server_save", {
        ...profileOfDraft(fields.draft, target.profile),
        name,
        server: server?.id ?? null,
      });
      // Opened again at once, the dialog must not begin from the profile as it was.
      await queryClient.refetchQueries({ queryKey: serversQuery.queryKey });
      if (thenConnect && !isRestartedByRenaming) await connect(id);
      selectServer(id);
    },
    onSuccess: close,
  });
  const saveOnce = useOneAtATime((thenConnect: boolean) => save.mutateAsync(thenConnect));
  const failure = save.error ? toFailure(save.error) : parsed.error;

  return (
    <form
      onChange={() => save.isError && save.reset()}
      onSubmit={(event) => {
        event.preventDefault();
        saveOnce(true);
      }}
    >
      <div className="dialog-body stack">
        {!server && (
          <div className="stack tight paste-target">
            <SettingInput
              autoFocus
              aria-label="Command line or URL"
              placeholder="Paste a command line or a URL"
              value={pasted}
              onChange={changePasted}
              onPaste={forgetEditsIfReplaced}
              onBeforeInput={forgetEditsIfReplaced}
            />
            <p className="muted setting-note">
              Such as <code>API_KEY=… node server.js</code> or <code>http://localhost:3000/mcp</code>. It fills in the
              rest.
            </p>
          </div>
        )}
        <Setting name="Name">
          <Input autoFocus={server !== undefined} aria-label="Name" value={name} onChange={setTypedName} />
        </Setting>
        <ProfileFields
          draft={draft}
          change={(changes) => setEdits(withEdit(edits, changes, draftOfProfile((parsed.data ?? base).profile)))}
        />
        {!server && <BundledServers onAdded={close} />}
      </div>
      <footer>
        <p className="grow tone-error prose" role="alert">
          {failure && [failure.message, failure.fix].filter(Boolean).join(" ")}
        </p>
        {!isRestartedByRenaming && <Button onPress={() => saveOnce(false)}>Save</Button>}
        <Button variant="primary" type="submit">
          {server && isRunning(server) ? `Save and ${restartVerb(server).toLowerCase()}` : "Save and connect"}
        </Button>
      </footer>
    </form>
  );
}
