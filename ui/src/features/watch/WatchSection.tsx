import { FolderOpen } from "lucide-react";
import { useState } from "react";
import { pickPath, rpc } from "../../backend";
import { IconButton } from "../../components/Button";
import { Checkbox, Input } from "../../components/Input";
import type { ServerView } from "../../generated/api";
import { attempt } from "../../state/toasts";
import { toggleWatch } from "./actions";
import { RestartNote } from "./RestartNote";

/** The switch for restart on save, its folder, and what the latest save led to. */
export function WatchSection({ server }: { server: ServerView }) {
  const folder = server.profile.watchFolder;
  return (
    <div className="stack tight">
      <Checkbox checked={folder !== undefined} onChange={() => attempt(toggleWatch(server))}>
        Restart on save <span className="muted">and repeat the last call</span>
      </Checkbox>
      {folder !== undefined && <Folder key={`${server.name} ${folder}`} server={server.name} folder={folder} />}
      <RestartNote server={server} />
    </div>
  );
}

function Folder({ server, folder }: { server: string; folder: string }) {
  const [text, setText] = useState(folder);
  const watch = async (next: string | null) => next && next !== folder && rpc("watch_set", { server, folder: next });
  const commit = () => attempt(watch(text.trim()).finally(() => setText(folder)));
  return (
    <div className="row">
      <Input
        aria-label="Watched folder"
        value={text}
        onChange={setText}
        onBlur={commit}
        onKeyDown={({ key, currentTarget }) => key === "Enter" && currentTarget.blur()}
      />
      <IconButton icon={FolderOpen} label="Choose the folder" onPress={() => attempt(pickPath("folder").then(watch))} />
    </div>
  );
}
