import { ticksBetween } from "../../lib/stretch";

/** Round times, each at its place between `from` and `to` seconds. */
export function Axis({ from, to, most }: { from: number; to: number; most: number }) {
  return (
    <span className="timeline-axis">
      {ticksBetween(from, to, most).map(({ seconds, label }) => {
        const share = (seconds - from) / (to - from);
        return (
          <span key={label} style={{ left: `${share * 100}%`, translate: `${-share * 100}%` }}>
            {label}
          </span>
        );
      })}
    </span>
  );
}
