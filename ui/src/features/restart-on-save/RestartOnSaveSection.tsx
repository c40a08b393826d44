import { FolderOpen } from "lucide-react";
import { useState } from "react";
import { pickPath, rpc } from "../../backend";
import { IconButton } from "../../components/Button";
import { Checkbox, Input } from "../../components/Input";
import type { ServerId, ServerView } from "../../generated/api";
import { attempt } from "../../state/toasts";
import { toggleRestartOnSave, useRestartOnSave } from "./actions";
import { RestartNote } from "./RestartNote";

/** The switch for restart on save, its folder, and what the latest save led to. */
export function RestartOnSaveSection({ server }: { server: ServerView }) {
  const folder = server.profile.watchFolder;
  const ownFiles = useRestartOnSave(server.id)?.ownFiles ?? [];
  return (
    <div className="stack tight">
      <Checkbox checked={folder !== undefined} onChange={() => attempt(toggleRestartOnSave(server))}>
        <span>
          Restart on save <span className="muted">and repeat the last call if it only reads</span>
        </span>
      </Checkbox>
      {folder !== undefined && <Folder key={`${server.id} ${folder}`} server={server.id} folder={folder} />}
      {folder !== undefined &&
        server.profile.repeatOnSave?.map((tool) => (
          <Checkbox
            key={tool}
            checked
            onChange={() => attempt(rpc("repeat_allow", { server: server.id, tool, allowed: false }))}
          >
            Repeat <code>{tool}</code> too, though it may write
          </Checkbox>
        ))}
      {ownFiles.length > 0 && (
        <p className="muted prose">
          No restart for <code>{ownFiles.join(", ")}</code>, which the server seems to write itself.
        </p>
      )}
      <RestartNote server={server} />
    </div>
  );
}

function Folder({ server, folder }: { server: ServerId; folder: string }) {
  const [text, setText] = useState(folder);
  const follow = async (next: string | null) =>
    next && next !== folder && rpc("restart_folder_set", { server, folder: next });
  const commit = () => attempt(follow(text.trim()).finally(() => setText(folder)));
  return (
    <div className="row">
      <Input
        aria-label="Watched folder"
        value={text}
        onChange={setText}
        onBlur={commit}
        onKeyDown={({ key, currentTarget }) => key === "Enter" && currentTarget.blur()}
      />
      <IconButton
        icon={FolderOpen}
        label="Choose the folder"
        onPress={() => attempt(pickPath("folder").then(follow))}
      />
    </div>
  );
}
