import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ArrowDownToLine, Ban, ListCollapse, ListTree } from "lucide-react";
import { memo, useRef } from "react";
import { rpc } from "../../backend";
import { Badge } from "../../components/Badge";
import { Button, IconButton } from "../../components/Button";
import { Empty } from "../../components/Empty";
import type { TimelinePage } from "../../generated/api";
import { formatCount, plural } from "../../lib/format";
import { useHeight, useLastDefined } from "../../lib/hooks";
import { MaximiseButton } from "../../shell/Pane";
import { setFilter, useSelection } from "../../state/selection";
import { attempt } from "../../state/toasts";
import { useViewState, writeViewState } from "../../state/viewState";
import { clearTimeline, showCaptures } from "./actions";
import { FilterBox, FilterError } from "./FilterBox";
import { Rows } from "./Rows";
import { pageAt } from "./scroll";
import "./timeline.css";

const FOLDING = /(^|\s)-is:step(?!\S)/;
const POSITION = "timeline-position";

function changeFilter(text: string) {
  setFilter(text);
  writeViewState(POSITION, "end");
}

/** The traffic of every server. The rows live in Rust, and the page holds only those near the view. */
export function Timeline() {
  const filter = useSelection((selection) => selection.filter);
  const [position, setPosition] = useViewState<number | "end">(POSITION, "end");
  const body = useRef<HTMLDivElement>(null);
  const height = useHeight(body);
  const input = { filter, ...pageAt(position, height) };
  const { data, error } = useQuery({
    queryKey: ["timeline_page", input],
    queryFn: async () => {
      const page = await rpc("timeline_page", input);
      return { ...page, filter, offset: input.offset ?? page.matched - page.rows.length };
    },
    meta: { topics: ["timeline"] },
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  // A half-typed filter leaves the rows as they were.
  const page = useLastDefined(data);
  return (
    <div className="timeline">
      <header className="timeline-bar row">
        <h2>Timeline</h2>
        <FilterBox value={filter} onChange={changeFilter} isInvalid={error !== null} />
        {page && <Status page={page} isFollowing={position === "end"} onFollow={() => setPosition("end")} />}
        <Tools isFolded={FOLDING.test(filter)} isLive={!page?.showing} />
      </header>
      {error && <FilterError filter={filter} failure={error} />}
      <div className="timeline-body" ref={body}>
        {page && page.matched > 0 && <Rows page={page} height={height} position={position} onMove={setPosition} />}
        {page?.total === 0 && (
          <Empty title="No messages yet">
            Connect a server. Its requests, replies, stderr and HTTP traffic show here as they happen.
          </Empty>
        )}
        {page?.matched === 0 && page.total > 0 && (
          <Empty
            title="No message matches"
            action={<Button onPress={() => changeFilter("")}>Clear the filter</Button>}
          />
        )}
      </div>
    </div>
  );
}

// Memoised, like the filter's box, because the timeline renders ten times a second in a burst.
const Tools = memo(({ isFolded, isLive }: { isFolded: boolean; isLive: boolean }) => {
  const toggleFolding = () => {
    const { filter } = useSelection.getState();
    changeFilter(isFolded ? filter.replace(FOLDING, "").trim() : `${filter} -is:step`.trim());
  };
  return (
    <span className="timeline-tools">
      <IconButton
        icon={isFolded ? ListTree : ListCollapse}
        label={isFolded ? "Show the steps of calls" : "Fold steps into their calls"}
        onPress={toggleFolding}
      />
      {isLive && <IconButton icon={Ban} label="Clear the timeline" onPress={() => attempt(clearTimeline())} />}
      <MaximiseButton />
    </span>
  );
});

function Status({ page, isFollowing, onFollow }: { page: TimelinePage; isFollowing: boolean; onFollow: () => void }) {
  const { matched, total, showing, live } = page;
  return (
    <>
      <span className="timeline-count muted">
        {matched === total ? plural(total, "message") : `${formatCount(matched)} of ${formatCount(total)}`}
      </span>
      {showing && (
        <Button className="timeline-pill" onPress={() => attempt(showCaptures(null))}>
          Back to live
        </Button>
      )}
      {!showing && !isFollowing && (
        <Button className="timeline-pill" onPress={onFollow}>
          <ArrowDownToLine size={11} aria-hidden /> Follow
        </Button>
      )}
      {!showing && isFollowing && live && (
        <Badge tone="ok">
          <span className="dot" /> live
        </Badge>
      )}
    </>
  );
}
