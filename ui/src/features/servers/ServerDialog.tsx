import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { rpc, toFailure, useCommand, useServers } from "../../backend";
import { Button } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Input } from "../../components/Input";
import type { Profile, ServerView } from "../../generated/api";
import { selectServer } from "../../state/selection";
import { connect, isRunning, unusedName, useServerDialog } from "./actions";
import { BundledOffers } from "./BundledOffers";
import { ProfileFields, Setting } from "./ProfileFields";
import { draftOfProfile, type ProfileDraft, profileOfDraft } from "./profile";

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
  // Edits lie over what the pasted text gives, so that mending that text does not undo them.
  const [changes, setChanges] = useState<Partial<ProfileDraft>>({});
  const [typedName, setTypedName] = useState(server?.name);
  const parsed = useCommand("target_parse", pasted.trim() ? { text: pasted } : null, [], {
    keepPrevious: true,
    gcTime: 0,
  });
  const fieldsOf = ({ name, profile }: Target) => ({
    name: typedName ?? (name && unusedName(name, servers)),
    draft: { ...draftOfProfile(profile), ...changes },
  });
  const base = server ?? { name: "", profile: {} };
  const { name, draft } = fieldsOf(parsed.data ?? base);

  const save = useMutation({
    mutationFn: async (thenConnect: boolean) => {
      // Enter can come before the last key has been parsed.
      const target = pasted.trim() ? await rpc("target_parse", { text: pasted }) : base;
      const fields = fieldsOf(target);
      const name = fields.name.trim();
      await rpc("server_save", {
        ...profileOfDraft(fields.draft, target.profile),
        name,
        previous: server?.name ?? null,
      });
      if (thenConnect) await connect(name);
      selectServer(name);
    },
    onSuccess: close,
  });
  const failure = save.error ? toFailure(save.error) : parsed.error;

  return (
    <form
      onChange={() => save.isError && save.reset()}
      onSubmit={(event) => {
        event.preventDefault();
        if (!save.isPending) save.mutate(true);
      }}
    >
      <div className="dialog-body stack">
        {!server && (
          <div className="stack tight paste-target">
            <Input
              autoFocus
              aria-label="Command line or URL"
              placeholder="Paste a command line or a URL"
              value={pasted}
              onChange={setPasted}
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
        <ProfileFields draft={draft} change={(more) => setChanges({ ...changes, ...more })} />
        {!server && <BundledOffers onAdded={close} />}
      </div>
      <footer>
        <p className="grow tone-error prose" role="alert">
          {failure && [failure.message, failure.fix].filter(Boolean).join(" ")}
        </p>
        <Button onPress={() => save.mutate(false)}>Save</Button>
        <Button variant="primary" type="submit">
          {server && isRunning(server) ? "Save and restart" : "Save and connect"}
        </Button>
      </footer>
    </form>
  );
}
