import type { ReactNode } from "react";
import type { Bar, Stretch } from "../../generated/api";
import { formatCount, formatDuration, plural } from "../../lib/format";

/** Three digits, which is what the histogram holds. */
const threeDigits = (value: number) => String(Number(value.toPrecision(3)));

export const formatLatency = (milliseconds: number) =>
  milliseconds < 999.5 ? `${threeDigits(milliseconds)} ms` : `${threeDigits(milliseconds / 1000)} s`;

export const formatRate = (rate: number) => (rate < 100 ? threeDigits(rate) : formatCount(Math.round(rate)));

/** The least of 1, 2, 5, 10, 20… that is not below `value`, so that a live chart seldom changes its scale. */
function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value || 1));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}

type FrameProps = { title: string; legend?: ReactNode; top: string; from: string; to: string; children: ReactNode };

/** Its children draw in a square of 100, from the top left. */
function Frame({ title, legend, top, from, to, children }: FrameProps) {
  return (
    <figure className="load-chart">
      <figcaption className="row">
        <span className="grow truncate">{title}</span>
        {legend}
      </figcaption>
      <code className="muted">{top || "\u00a0"}</code>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label={`${title}, up to ${top}`}>
        {children}
      </svg>
      <div className="row muted">
        <code className="grow">{from}</code>
        <code>{to}</code>
      </div>
    </figure>
  );
}

type Line = { name: string; color: string; read: (stretch: Stretch) => number | null };

type LineChartProps = { title: string; stretches: Stretch[]; lines: Line[]; format: (value: number) => string };

/** Each value holds for its whole stretch, and a stretch in which no call ended leaves a gap. */
export function LineChart({ title, stretches, lines, format }: LineChartProps) {
  const seconds = stretches.at(-1)?.untilSeconds ?? 0;
  const top = roundUp(Math.max(0, ...lines.flatMap(({ read }) => stretches.map((stretch) => read(stretch) ?? 0))));
  const pathOf = ({ read }: Line) => {
    const steps = stretches.map((stretch, place) => {
      const [before, value] = [stretches[place - 1], read(stretch)];
      if (value === null) return "";
      const x = (end?: Stretch) => (100 * (end?.untilSeconds ?? 0)) / (seconds || 1);
      return `${before && read(before) !== null ? "L" : "M"}${x(before)},${100 - (100 * value) / top}H${x(stretch)}`;
    });
    return steps.join("");
  };
  const legend = lines.map(({ name, color }) => (
    <span key={name} style={{ color }}>
      {name}
    </span>
  ));
  return (
    <Frame
      title={title}
      legend={legend}
      top={seconds > 0 ? format(top) : ""}
      from="0"
      to={formatDuration(seconds * 1000)}
    >
      {lines.map((line) => (
        <path key={line.name} d={pathOf(line)} stroke={line.color} />
      ))}
    </Frame>
  );
}

/** A bar with any call at all stays in sight, since the rare slow ones are what one looks for. */
export function Histogram({ bars }: { bars: Bar[] }) {
  const [first, last, most] = [bars[0], bars.at(-1), Math.max(0, ...bars.map(({ count }) => count))];
  return (
    <Frame
      title="Calls by latency"
      legend={<span className="muted">log scale</span>}
      top={most > 0 ? formatCount(most) : ""}
      from={first ? formatLatency(first.fromMs) : "0"}
      to={last ? formatLatency(last.toMs) : ""}
    >
      {bars.map(({ fromMs, toMs, count }, place) => {
        const [width, height] = [100 / bars.length, count > 0 ? Math.max(2, (100 * count) / most) : 0];
        return (
          <rect key={place} x={place * width} y={100 - height} width={width * 0.85} height={height}>
            <title>{`${formatLatency(fromMs)} to ${formatLatency(toMs)}: ${plural(count, "call")}`}</title>
          </rect>
        );
      })}
    </Frame>
  );
}
