import { type KeyboardEvent, type MouseEvent, type RefObject, useLayoutEffect, useRef, useState } from "react";
import type { ItemTraffic, SchemaNode } from "../../generated/api";
import { selectItem } from "../../state/selection";
import type { Chart } from "./chart";
import { HoverCard } from "./HoverCard";
import { type Point, step } from "./paint/geometry";
import { inTurn, neighbour, type Target } from "./picking";
import { Stage } from "./Stage";
import { refOf } from "./scene";

export const ZOOM_STEP = 1.6;
const ARROWS = ["ArrowRight", "ArrowDown", "ArrowLeft", "ArrowUp"];

type Props = {
  chart: Chart;
  schema: SchemaNode[] | undefined;
  traffic: Map<string, ItemTraffic> | undefined;
  stage: RefObject<Stage | null>;
  onShowAll: () => void;
};

export function SkyCanvas({ chart, schema, traffic, stage, onShowAll }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [hover, setHover] = useState<{ target: Target; at: Point }>();

  useLayoutEffect(() => {
    const created = new Stage(canvas.current as HTMLCanvasElement);
    stage.current = created;
    return () => {
      created.dispose();
      stage.current = null;
    };
  }, [stage]);
  useLayoutEffect(() => {
    stage.current?.setChart(chart, schema);
  }, [stage, chart, schema]);
  useLayoutEffect(() => {
    if (traffic) stage.current?.setTraffic(traffic);
  }, [stage, traffic]);

  const pointAt = (at: Point | undefined) => {
    const target = stage.current?.hover(at);
    setHover(at && target && { target, at });
    return target;
  };
  const pointer = ({ nativeEvent }: MouseEvent): Point => ({ x: nativeEvent.offsetX, y: nativeEvent.offsetY });

  const onClick = (event: MouseEvent) => {
    canvas.current?.focus();
    const target = pointAt(pointer(event));
    if (target?.type !== "star") return;
    selectItem(refOf(target.body));
    // The card would cover the schema that is about to unfold.
    pointAt(undefined);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const angle = (ARROWS.indexOf(event.key) * Math.PI) / 2;
    const { selected, found, forward, scene } = chart;
    if (angle >= 0 && event.shiftKey) stage.current?.telescope.panBy(step({ x: 0, y: 0 }, angle, -120));
    else if (angle >= 0) {
      const among = scene.bodies.filter(({ server }) => server === (forward ?? server));
      const across = selected ? neighbour(scene.bodies, selected, angle) : among[0];
      const next = found?.length ? inTurn(found, selected, angle < Math.PI ? 1 : -1) : across;
      if (next) selectItem(refOf(next));
    } else if (event.key === "+" || event.key === "=") stage.current?.telescope.zoomBy(ZOOM_STEP);
    else if (event.key === "-") stage.current?.telescope.zoomBy(1 / ZOOM_STEP);
    else if (event.key === "0") onShowAll();
    else if (event.key === "Escape" && selected) selectItem(null);
    else if (event.key === "Escape" && forward) onShowAll();
    else return;
    event.preventDefault();
    pointAt(undefined);
  };

  return (
    <>
      <canvas
        ref={canvas}
        className="sky-canvas"
        style={{ cursor: hover?.target.type === "star" ? "pointer" : undefined }}
        tabIndex={0}
        aria-label="The sky. Arrow keys move between stars, and with Shift they pan. Plus and minus zoom; zero fits."
        onPointerMove={(event) => pointAt(event.buttons ? undefined : pointer(event))}
        onPointerLeave={() => pointAt(undefined)}
        onWheelCapture={() => pointAt(undefined)}
        onClick={onClick}
        onDoubleClick={(event) => stage.current?.telescope.zoomBy(ZOOM_STEP, pointer(event))}
        onKeyDown={onKeyDown}
      />
      <output className="sky-spoken">{spoken(chart, schema)}</output>
      {hover && canvas.current && <HoverCard {...hover} canvas={canvas.current} traffic={traffic} lens={chart.lens} />}
    </>
  );
}

/** The selection in words, for screen readers. */
function spoken({ selected }: Chart, schema: SchemaNode[] = []): string {
  if (!selected) return "";
  const parameters = schema.filter(({ parent }) => parent !== null && schema[parent]?.role === "input");
  const takes = parameters.map(({ label, required }) => (required ? label : `${label} (optional)`)).join(", ");
  return `${selected.name}, ${selected.kind} of ${selected.serverName}, ${selected.tokens} tokens.${takes && ` Takes ${takes}.`}`;
}
