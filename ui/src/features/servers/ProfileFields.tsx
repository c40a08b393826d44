import { FolderOpen, Lock, LockOpen, X } from "lucide-react";
import { pickPath } from "../../backend";
import { AddButton, IconButton } from "../../components/Button";
import { Checkbox, Input } from "../../components/Input";
import { Setting } from "../../components/Section";
import { Select } from "../../components/Select";
import { replaceAt } from "../../lib/lists";
import { holdsSecret } from "../../lib/storedSecrets";
import { attempt } from "../../state/toasts";
import { AccessFields } from "./AccessFields";
import { type Pair, type ProfileDraft, REVISIONS, TRANSPORTS } from "./profile";
import { SettingInput } from "./SettingInput";

type Props = { draft: ProfileDraft; change: (changes: Partial<ProfileDraft>) => void };

const TRANSPORT_OPTIONS = [
  { value: "stdio", label: TRANSPORTS.stdio },
  { value: "auto", label: `${TRANSPORTS.http}, else ${TRANSPORTS.sse}` },
  { value: "http", label: TRANSPORTS.http },
  { value: "sse", label: TRANSPORTS.sse },
] as const;

const PROTOCOL_OPTIONS = [
  { value: "auto", label: "Find automatically" } as const,
  ...REVISIONS.map((value) => ({ value, label: value })),
];

export function ProfileFields({ draft, change }: Props) {
  return (
    <>
      <Setting name="Transport">
        <Select
          label="Transport"
          value={draft.transport}
          options={TRANSPORT_OPTIONS}
          // A command that is there already is what serves the URL.
          onChange={(transport) =>
            change({
              transport,
              startsCommand: draft.transport === "stdio" ? draft.command !== "" : draft.startsCommand,
            })
          }
        />
      </Setting>
      {draft.transport === "stdio" ? (
        <ProcessFields draft={draft} change={change} />
      ) : (
        <HttpFields draft={draft} change={change} />
      )}
      {draft.transport !== "stdio" && (
        <Setting name="Process">
          <Checkbox checked={draft.startsCommand} onChange={(startsCommand) => change({ startsCommand })}>
            Start it with a command, to see its stderr and to restart it
          </Checkbox>
        </Setting>
      )}
      {draft.transport !== "stdio" && draft.startsCommand && <ProcessFields draft={draft} change={change} />}
      <Setting name="Protocol">
        <Select
          label="Protocol"
          value={draft.protocol}
          options={PROTOCOL_OPTIONS}
          onChange={(protocol) => change({ protocol })}
        />
      </Setting>
      <Setting name="Time-outs">
        <div className="row muted">
          <Input
            className="seconds"
            aria-label="Idle time-out in seconds"
            placeholder="60"
            value={draft.idleTimeout}
            onChange={(idleTimeout) => change({ idleTimeout })}
          />
          s without progress,
          <Input
            className="seconds"
            aria-label="Total time-out in seconds"
            placeholder="600"
            value={draft.totalTimeout}
            onChange={(totalTimeout) => change({ totalTimeout })}
          />
          s in all
        </div>
      </Setting>
      {draft.transport !== "stdio" && <AccessFields draft={draft.access} onChange={(access) => change({ access })} />}
    </>
  );
}

function ProcessFields({ draft: { command, args, cwd, env }, change }: Props) {
  const browse = async () => change({ cwd: (await pickPath("folder", cwd || null)) ?? cwd });
  return (
    <>
      <Setting name="Command">
        <SettingInput aria-label="Command" value={command} onChange={(command) => change({ command })} />
        {command !== command.trim() && (
          <p className="tone-warning">The command starts or ends with a space, which counts as part of its name.</p>
        )}
      </Setting>
      <Setting name="Arguments">
        {args.map((argument, index) => (
          <div key={index} className="row">
            <SettingInput
              aria-label={`Argument ${index + 1}`}
              placeholder="an empty argument"
              value={argument}
              onChange={(text) => change({ args: replaceAt(args, index, text) })}
            />
            <IconButton
              icon={X}
              label={`Remove argument ${index + 1}`}
              onPress={() => change({ args: replaceAt(args, index) })}
            />
          </div>
        ))}
        <AddButton label="Add argument" to="" onPress={() => change({ args: [...args, ""] })} />
      </Setting>
      <Setting name="Folder">
        <div className="row">
          <Input
            aria-label="Folder"
            placeholder="where the command runs"
            value={cwd}
            onChange={(cwd) => change({ cwd })}
          />
          <IconButton icon={FolderOpen} label="Choose a folder" onPress={() => attempt(browse())} />
        </div>
      </Setting>
      <Setting name="Environment">
        <Pairs noun="variable" pairs={env} onChange={(env) => change({ env })} />
      </Setting>
    </>
  );
}

function HttpFields({ draft: { transport, url, headers, getStream }, change }: Props) {
  return (
    <>
      <Setting name="URL">
        <SettingInput aria-label="URL" value={url} onChange={(url) => change({ url })} />
      </Setting>
      <Setting name="Headers">
        <Pairs noun="header" pairs={headers} onChange={(headers) => change({ headers })} />
      </Setting>
      {transport !== "sse" && (
        <Setting name="GET stream">
          <Checkbox checked={getStream} onChange={(getStream) => change({ getStream })}>
            Keep it open for the server's own messages
          </Checkbox>
        </Setting>
      )}
    </>
  );
}

function Pairs({ noun, pairs, onChange }: { noun: string; pairs: Pair[]; onChange: (pairs: Pair[]) => void }) {
  return (
    <>
      {pairs.map((pair, index) => {
        const change = (changes: Partial<Pair>) => onChange(replaceAt(pairs, index, { ...pair, ...changes }));
        const which = `${noun} ${index + 1}`;
        return (
          <div key={index} className="row">
            <Input
              className="pair-name"
              aria-label={`Name of ${which}`}
              placeholder="name"
              value={pair.name}
              onChange={(name) => change({ name })}
            />
            <SettingInput
              aria-label={`Value of ${which}`}
              type={pair.secret ? "password" : "text"}
              placeholder="value"
              stored={pair.stored}
              value={pair.value}
              onChange={(value) => change({ value })}
            />
            <IconButton
              icon={pair.secret ? Lock : LockOpen}
              className={pair.secret ? "is-secret" : ""}
              label={pair.secret ? `Keep ${which} in the profile` : `Keep ${which} secret`}
              isDisabled={holdsSecret(pair.value)}
              onPress={() => change({ secret: !pair.secret })}
            />
            <IconButton icon={X} label={`Remove ${which}`} onPress={() => onChange(replaceAt(pairs, index))} />
          </div>
        );
      })}
      <AddButton
        label={`Add ${noun}`}
        to=""
        onPress={() => onChange([...pairs, { name: "", value: "", secret: false }])}
      />
      {pairs.length > 0 && (
        <p className="muted setting-note">
          Locked values, and those named like a token or a key, stay out of the profile and its captures.
        </p>
      )}
    </>
  );
}
