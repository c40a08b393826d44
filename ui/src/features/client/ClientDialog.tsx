import { useMutation } from "@tanstack/react-query";
import { FolderOpen, X } from "lucide-react";
import { useState } from "react";
import { pickPath } from "../../backend";
import { AddButton, Button, IconButton } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Checkbox, Input, TextArea } from "../../components/Input";
import { Setting } from "../../components/Section";
import type { Capability, ClientOptions, Root, ServerView } from "../../generated/api";
import { replaceAt } from "../../lib/lists";
import { connect, isRunning, setClient } from "../../state/servers";
import { attempt } from "../../state/toasts";
import { CAPABILITIES, declared, isPossible, placeOf } from "./options";
import "./client.css";

export function ClientDialog({ server, onClose }: { server: ServerView; onClose: () => void }) {
  const { profile } = server;
  const [without, setWithout] = useState(profile.without ?? []);
  const [roots, setRoots] = useState(profile.roots ?? []);
  const [answer, setAnswer] = useState(profile.samplingAnswer ?? "");
  const [meta, setMeta] = useState(profile.requestMeta ?? "");
  const options: ClientOptions = {
    without,
    roots: roots.filter((root) => placeOf(root).trim()),
    samplingAnswer: answer || undefined,
    requestMeta: meta.trim() || undefined,
  };
  // A server hears of capabilities when the connection begins.
  const restarts = isRunning(server) && declared(options).join() !== declared(profile).join();
  const save = useMutation({
    mutationFn: async () => {
      await setClient(server, options);
      if (restarts) await connect(server.id);
    },
    onSuccess: onClose,
  });
  return (
    <Dialog title={`Merak as the client of ${server.name}`} onClose={onClose}>
      <div className="dialog-body stack">
        <Setting name="Declares">
          <div className="client-capabilities">
            {(Object.keys(CAPABILITIES) as Capability[]).map((capability) => (
              <fieldset key={capability} disabled={!isPossible(capability, options)}>
                <Checkbox
                  checked={declared(options).includes(capability)}
                  onChange={(on) =>
                    setWithout(on ? without.filter((off) => off !== capability) : [...without, capability])
                  }
                >
                  {CAPABILITIES[capability]}
                </Checkbox>
              </fieldset>
            ))}
          </div>
          <p className="muted setting-note">Switch one off to see how the server treats a poorer client.</p>
        </Setting>
        <Setting name="Roots">
          <Roots roots={roots} onChange={setRoots} />
          <p className="muted setting-note">
            Declared once there is one. Some servers use them in place of their own folders.
          </p>
        </Setting>
        <Setting name="Sampling">
          <TextArea
            aria-label="Saved sampling answer"
            placeholder="a saved answer, or empty to be asked each time"
            value={answer}
            onChange={setAnswer}
          />
        </Setting>
        <Setting name="_meta">
          <TextArea
            aria-label="_meta of every request"
            placeholder="a JSON object to add to every request"
            value={meta}
            onChange={setMeta}
          />
        </Setting>
      </div>
      <footer>
        <p className="grow tone-error prose" role="alert">
          {save.error?.message}
        </p>
        <Button variant="primary" onPress={() => save.mutateAsync()}>
          {restarts ? "Save and restart" : "Save"}
        </Button>
      </footer>
    </Dialog>
  );
}

function Roots({ roots, onChange }: { roots: Root[]; onChange: (roots: Root[]) => void }) {
  return (
    <>
      {roots.map((root, index) => {
        const move = (uri: string) =>
          onChange(replaceAt(roots, index, typeof root === "string" ? uri : { ...root, uri }));
        const browse = async () => move((await pickPath("folder")) ?? placeOf(root));
        return (
          <div key={index} className="row">
            <Input
              aria-label={`Root ${index + 1}`}
              placeholder="an absolute path or a file:// URI"
              value={placeOf(root)}
              onChange={move}
            />
            <IconButton icon={FolderOpen} label={`Choose root ${index + 1}`} onPress={() => attempt(browse())} />
            <IconButton icon={X} label={`Remove root ${index + 1}`} onPress={() => onChange(replaceAt(roots, index))} />
          </div>
        );
      })}
      <AddButton label="Add root" to="" onPress={() => onChange([...roots, ""])} />
    </>
  );
}
