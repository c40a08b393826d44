import { Download, Pin, Trash2 } from "lucide-react";
import { useState } from "react";
import { rpc, useCommand } from "../../backend";
import { Badge } from "../../components/Badge";
import { Button, IconButton } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Empty } from "../../components/Empty";
import { Input } from "../../components/Input";
import { FailureCard } from "../../components/Problems";
import { Section } from "../../components/Section";
import type { CaptureGist, CaptureGroup, CaptureView } from "../../generated/api";
import { formatBytes, formatDay, plural } from "../../lib/format";
import {
  closeCapturesDialog,
  exportCapture,
  groupName,
  openCaptureFile,
  openCaptures,
  readableIds,
  useCapturesDialog,
} from "../../state/captures";
import { askFirst } from "../../state/confirmation";
import { attempt } from "../../state/toasts";

export function CapturesDialog() {
  const { isOpen } = useCapturesDialog();
  return (
    isOpen && (
      <Dialog title="Captures" onClose={closeCapturesDialog}>
        <Captures />
      </Dialog>
    )
  );
}

function Captures() {
  const { data: groups, error } = useCommand("captures", {}, ["captures"], { version: "dialog", gcTime: 0 });
  const { data: gists } = useCommand("capture_gists", {}, ["captures"], { gcTime: 0 });
  const used = groups?.flatMap(({ captures }) => captures).reduce((sum, { bytes }) => sum + bytes, 0) ?? 0;
  return (
    <>
      <div className="dialog-body stack">
        {error && <FailureCard failure={error} />}
        {groups?.length === 0 && (
          <Empty title="No captures yet">Each connection is recorded to a file of its own.</Empty>
        )}
        {groups?.map((group) => (
          <Section
            key={group.captures.at(-1)?.id}
            title={groupName(group)}
            aside={
              group.captures.length > 1 && (
                <Button variant="quiet" onPress={() => openCaptures(readableIds(group))}>
                  Open all
                </Button>
              )
            }
          >
            <ul className="capture-files">
              {group.captures.map((capture) => (
                <CaptureLine key={capture.id} capture={capture} group={group} gist={gists?.[capture.id]} />
              ))}
            </ul>
          </Section>
        ))}
      </div>
      <footer>
        <Budget used={used} />
        <Button onPress={openCaptureFile}>Open a file…</Button>
      </footer>
    </>
  );
}

function CaptureLine({
  capture: { id, path, server, startedAt, records, bytes, live, pinned, problem, gaps },
  group,
  gist,
}: {
  capture: CaptureView;
  group: CaptureGroup;
  gist: CaptureGist | undefined;
}) {
  const remove = () =>
    askFirst({
      title: `Delete this capture of ${server}?`,
      body: <code>{path}</code>,
      action: "Delete",
      danger: true,
      run: () => rpc("capture_remove", { id }),
    });
  return (
    <li>
      <div className="row">
        <button
          type="button"
          className="row grow"
          title={path}
          disabled={problem !== null}
          onClick={() => openCaptures([id])}
        >
          <span className="capture-server truncate">{server || id}</span>
          {group.source === "cli" && <Badge>cli</Badge>}
          {group.imported && <Badge>imported</Badge>}
          {live && <Badge tone="ok">live</Badge>}
          {gaps && (
            <Badge tone="warning" title={gaps}>
              incomplete
            </Badge>
          )}
          <code className="grow truncate">{gist?.firstCall}</code>
          {gist && gist.errors > 0 && <Badge tone="error">{plural(gist.errors, "error")}</Badge>}
          <code className="muted">
            {formatDay(startedAt)} · {plural(records, "record")} · {formatBytes(bytes)}
          </code>
        </button>
        <IconButton
          icon={Download}
          label="Export as JSON Lines"
          isDisabled={problem !== null}
          onPress={() => exportCapture(id, server)}
        />
        <IconButton
          icon={Pin}
          className={pinned ? "is-pinned" : ""}
          label={pinned ? "Unpin" : "Pin, so that it is never pruned"}
          onPress={() => attempt(rpc("capture_pin", { id, pinned: !pinned }))}
        />
        <IconButton icon={Trash2} label="Delete" isDisabled={live} onPress={remove} />
      </div>
      {problem && <p className="tone-error prose">{problem}</p>}
    </li>
  );
}

function Budget({ used }: { used: number }) {
  const { data: settings, refetch } = useCommand("settings", {});
  const [typed, setTyped] = useState<string | null>(null);
  const isValid = typed === null || /^[1-9]\d{0,7}$/.test(typed.trim());
  // A lower budget deletes captures, so it is set by a button and not while typing.
  const apply = async () => {
    await rpc("settings_set", { settings: { ...settings, captureBudgetMib: Number(typed) } });
    await refetch();
    setTyped(null);
  };
  return (
    <div className="capture-budget grow">
      <div className="row">
        Keep up to
        <Input
          aria-label="Disk budget in MiB"
          aria-invalid={!isValid}
          value={typed ?? String(settings?.captureBudgetMib ?? "")}
          onChange={setTyped}
        />
        MiB
        {typed !== null && (
          <Button isDisabled={!isValid} onPress={() => attempt(apply())}>
            Apply
          </Button>
        )}
      </div>
      <p className={isValid ? "muted" : "tone-error"}>
        {isValid
          ? `${formatBytes(used)} used. The oldest go first; pinned ones stay, and a live one keeps its start and its end.`
          : "Give a whole number of MiB, from 1."}
      </p>
    </div>
  );
}
