import { memo, type PointerEvent, useState } from "react";
import { useCommand } from "../../backend";
import type { LaneView, MarkKind } from "../../generated/api";
import { clamp } from "../../lib/lists";
import { type Stretch, stretchOf, withStretch } from "../../lib/stretch";
import { useSelection } from "../../state/selection";
import { changeFilter } from "../../state/timeline";
import { Axis } from "./Axis";
import { colorOf, Party } from "./Party";

/** A shorter drag is a click, which brings the whole timeline back. */
const SHORTEST_DRAG_PIXELS = 4;
const MARK_KINDS: MarkKind[] = ["other", "call", "error"];

/** The whole timeline in lanes. A drag over it narrows the rows to that stretch. */
export const Overview = memo(() => {
  const { data } = useCommand("timeline_overview", {}, ["timeline"], { gcTime: 0 });
  const filter = useSelection((selection) => selection.filter);
  const [drag, setDrag] = useState<{ x: number; start: number; now: number } | null>(null);
  if (!data?.lanes.length) return <div className="overview" />;

  const length = Math.max(data.length, 1) / 1000;
  const secondsAt = ({ clientX, currentTarget }: PointerEvent) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    return clamp((clientX - left) / width, 0, 1) * length;
  };
  const between = (a: number, b: number): Stretch => ({ from: Math.min(a, b), to: Math.max(a, b) });
  const begin = (event: PointerEvent) => {
    if (event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    setDrag({ x: event.clientX, start: secondsAt(event), now: secondsAt(event) });
  };
  const end = (event: PointerEvent) => {
    if (!drag) return;
    const isClick = Math.abs(event.clientX - drag.x) < SHORTEST_DRAG_PIXELS;
    changeFilter(withStretch(filter, isClick ? null : between(drag.start, secondsAt(event))));
    setDrag(null);
  };
  const stretch = drag ? between(drag.start, drag.now) : stretchOf(filter);
  const share = (seconds: number) => clamp(seconds / length, 0, 1) * 100;
  return (
    <section className="overview" aria-label="Overview">
      <div className="overview-names">
        {data.lanes.map((lane, index) => (
          <Party key={index} {...lane} />
        ))}
      </div>
      <div
        className="overview-lanes"
        title={stretch ? "Click to show all of the timeline" : "Drag to narrow the rows, and to trace them in the sky"}
        onPointerDown={begin}
        onPointerMove={(event) => drag && setDrag({ ...drag, now: secondsAt(event) })}
        onPointerUp={end}
        onPointerCancel={() => setDrag(null)}
      >
        <Axis from={0} to={length} most={5} />
        {data.lanes.map((lane, index) => (
          <Lane key={index} lane={lane} columns={data.columns} />
        ))}
        {stretch && (
          <div
            className="overview-stretch"
            style={{ left: `${share(stretch.from)}%`, right: `${100 - share(stretch.to)}%` }}
          />
        )}
      </div>
    </section>
  );
});

const Lane = memo(({ lane, columns }: { lane: LaneView; columns: number }) => (
  <svg
    className="overview-lane"
    viewBox={`0 -1 ${columns} 2`}
    preserveAspectRatio="none"
    aria-hidden="true"
    style={{ color: colorOf(lane) }}
  >
    {MARK_KINDS.map((kind) => (
      <path
        key={kind}
        data-kind={kind}
        d={lane.marks.flatMap((mark) => (mark.kind === kind ? `M${mark.from} 0H${mark.to}` : [])).join("")}
      />
    ))}
  </svg>
));
