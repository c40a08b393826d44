import { Pin } from "lucide-react";
import { useCommand } from "../../backend";
import { Button } from "../../components/Button";
import { formatCount, plural } from "../../lib/format";
import { groupName, openCaptures, readableIds, useCapturesDialog } from "../../state/captures";
import "./captures.css";

/** Earlier runs, in the sidebar. One click puts a run on the timeline, and another brings the live traffic back. */
export function CaptureList() {
  const earlier = useCommand("captures", {}, ["captures"]).data?.filter(({ current }) => !current) ?? [];
  const { data: showing } = useCommand("timeline_showing", {}, ["timeline"]);
  return (
    <div className="capture-list">
      <header className="side-heading">
        <h2 className="eyebrow grow">Captures</h2>
        <Button variant="quiet" onPress={() => useCapturesDialog.setState({ isOpen: true })}>
          Manage
        </Button>
      </header>
      {earlier.length === 0 && <p className="side-note">Earlier runs will be listed here.</p>}
      <div className="side-list">
        {earlier.map((group) => {
          const isShown = group.captures.some(({ id, path }) => showing?.includes(id) || showing?.includes(path));
          const servers = [...new Set(group.captures.map(({ server }) => server))].join(", ");
          return (
            <button
              key={group.captures.at(-1)?.id}
              type="button"
              className="side-row capture-row"
              title={`${servers}: ${plural(group.records, "record")}`}
              aria-current={isShown}
              onClick={() => openCaptures(isShown ? null : readableIds(group))}
            >
              <span className="grow truncate">{groupName(group)}</span>
              {group.captures.some(({ pinned }) => pinned) && <Pin size={11} className="muted" aria-label="pinned" />}
              <code className="muted">{formatCount(group.records)}</code>
            </button>
          );
        })}
      </div>
    </div>
  );
}
