import { useRef } from "react";
import { useSize } from "../../lib/hooks";
import { placeTicks } from "./ticks";

/** Round times, each at its place between `from` and `to` seconds. */
export function Axis({ from, to, most }: { from: number; to: number; most: number }) {
  const axis = useRef<HTMLSpanElement>(null);
  const { width } = useSize(axis);
  return (
    <span ref={axis} className="timeline-axis">
      {placeTicks(from, to, most, width).map(({ label, left }) => (
        <span key={label} style={{ left }}>
          {label}
        </span>
      ))}
    </span>
  );
}
