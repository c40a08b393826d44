import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ArrowDownToLine, Share, Sigma } from "lucide-react";
import { memo, useRef } from "react";
import { rpc, toFailure, together } from "../../backend";
import { Badge } from "../../components/Badge";
import { Button, IconButton } from "../../components/Button";
import { deferred } from "../../components/deferred";
import { Empty } from "../../components/Empty";
import { Menu } from "../../components/Menu";
import type { Failure, TimelinePage } from "../../generated/api";
import { formatCount, plural } from "../../lib/format";
import { useLastDefined, useSize } from "../../lib/hooks";
import { usePaletteAction } from "../../state/palette";
import { saveRows } from "../../state/savedCalls";
import { useSelection } from "../../state/selection";
import {
  changeFilter,
  clearTimeline,
  openShareDialog,
  showCaptures,
  useIsOutline,
  useShowsSummary,
  useTimelinePosition,
} from "../../state/timeline";
import { attempt } from "../../state/toasts";
import { MaximiseButton } from "../../widgets/Pane";
import { FilterBox, FilterError } from "./FilterBox";
import { Gaps } from "./Gaps";
import { Overview } from "./Overview";
import type { Page } from "./Rows";
import { HEADER_HEIGHT, pageAt } from "./scroll";
import "./timeline.css";

const Rows = deferred(() => import("./Rows"), "Rows");
const Summary = deferred(() => import("./Summary"), "Summary");

const FOLDING = /(^|\s)-is:step(?!\S)/;

type Answer = { page?: Page; refusal?: { filter: string; failure: Failure } };

/** The traffic of every server. The rows live in Rust, and the page holds only those near the view. */
export function Timeline() {
  const filter = useSelection((selection) => selection.filter);
  const [position, setPosition] = useTimelinePosition();
  const [outline] = useIsOutline();
  const [showsSummary] = useShowsSummary();
  const body = useRef<HTMLDivElement>(null);
  const height = Math.max(0, useSize(body).height - HEADER_HEIGHT);
  const input = { filter, outline, ...pageAt(position, height) };
  const { data } = useQuery({
    queryKey: ["timeline_page", input],
    // A refusal is an answer too, so that it stays in sight while the same is asked again.
    queryFn: () =>
      together(rpc("timeline_page", input)).then(
        (page): Answer => ({
          page: { ...page, filter, outline, offset: input.offset ?? page.lines - page.rows.length },
        }),
        (error): Answer => ({ refusal: { filter, failure: toFailure(error) } }),
      ),
    meta: { topics: ["timeline"] },
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  // A half-typed filter leaves the rows as they were.
  const page = useLastDefined(data?.page);
  const refusal = data?.refusal;
  const hasRows = page !== undefined && page.matched > 0;
  return (
    <div className="timeline">
      <header className="timeline-bar row">
        <h2>Timeline</h2>
        <FilterBox value={filter} onChange={changeFilter} isInvalid={refusal !== undefined} />
        <SaveRange />
        {page && <Status page={page} isFollowing={position === "end"} onFollow={() => setPosition("end")} />}
        <Tools isFolded={FOLDING.test(filter)} isLive={!page?.showing} hasRows={hasRows} />
      </header>
      <div className="timeline-top">
        {refusal && <FilterError {...refusal} />}
        <Overview />
      </div>
      {page && <Gaps gaps={page.gaps} />}
      <div className="timeline-body" ref={body} aria-busy={(refusal ?? page)?.filter !== filter}>
        {hasRows && showsSummary && <Summary filter={page.filter} />}
        {hasRows && !showsSummary && <Rows page={page} height={height} position={position} onMove={setPosition} />}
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

function SaveRange() {
  const range = useSelection((selection) => selection.range);
  const save = range && range.count > 1 ? () => attempt(saveRows(range)) : undefined;
  usePaletteAction("Save the selected calls as tests", save);
  return (
    save && (
      <Button className="timeline-pill" onPress={save}>
        Save as tests
      </Button>
    )
  );
}

// Memoised, like the filter's box, because the timeline renders several times a second in a burst.
const Tools = memo(({ isFolded, isLive, hasRows }: { isFolded: boolean; isLive: boolean; hasRows: boolean }) => {
  const [isOutline, setOutline] = useIsOutline();
  const [showsSummary, setShowsSummary] = useShowsSummary();
  const toggleFolding = () => {
    const { filter } = useSelection.getState();
    changeFilter(isFolded ? filter.replace(FOLDING, "").trim() : `${filter} -is:step`.trim());
  };
  const summary = {
    label: showsSummary ? "Show the rows" : "Sum up the calls",
    run: () => setShowsSummary(!showsSummary),
  };
  const order = {
    label: isOutline ? "Order strictly by time" : "Group by calls and starts",
    run: () => setOutline(!isOutline),
  };
  usePaletteAction(summary.label, summary.run);
  usePaletteAction(order.label, order.run);
  usePaletteAction("Share a bug…", hasRows ? openShareDialog : undefined);
  return (
    <span className="timeline-tools">
      <IconButton icon={Sigma} label={summary.label} aria-pressed={showsSummary} onPress={summary.run} />
      <IconButton icon={Share} label="Share a bug" isDisabled={!hasRows} onPress={openShareDialog} />
      <Menu
        label="Timeline options"
        actions={[
          order,
          { label: isFolded ? "Show the steps of calls" : "Fold steps into their calls", run: toggleFolding },
          isLive && { label: "Clear the timeline", run: () => attempt(clearTimeline()) },
        ]}
      />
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
