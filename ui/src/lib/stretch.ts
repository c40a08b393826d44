/** A part of the timeline, in seconds since its first row. It lives in the filter, as two `time:` terms. */
export type Stretch = { from: number; to: number };

const TERM = /(?:^|\s+)time:([<>])=?([\d.]+)(ms|s|min)?(?!\S)/gi;
const SECONDS: Record<string, number> = { ms: 0.001, s: 1, min: 60 };

export function stretchOf(filter: string): Stretch | null {
  const terms = [...filter.matchAll(TERM)];
  const bounds = (sign: string) =>
    terms
      .filter((term) => term[1] === sign)
      .map(([, , n, unit = "ms"]) => Number(n) * (SECONDS[unit.toLowerCase()] ?? 1));
  if (terms.length === 0) return null;
  return { from: Math.max(0, ...bounds(">")), to: Math.min(Number.POSITIVE_INFINITY, ...bounds("<")) };
}

/** The filter with this stretch in place of its own. The ends are rounded outwards, to milliseconds. */
export function withStretch(filter: string, stretch: Stretch | null): string {
  const others = filter.replace(TERM, "").trim();
  if (!stretch) return others;
  const [from, to] = [Math.floor(stretch.from * 1000) / 1000, Math.ceil(stretch.to * 1000) / 1000];
  return `${others} time:>=${from}s time:<=${to}s`.trim();
}
