/** In pixels, in the axis's monospaced font. */
const LETTER_WIDTH = 6;
const LEAST_GAP = 14;

/** Round times between two, at most `most` of them, each with its label. */
export function ticksBetween(from: number, to: number, most: number): { seconds: number; label: string }[] {
  const least = Math.max((to - from) / most, 0.001);
  const power = 10 ** Math.floor(Math.log10(least));
  const decimal = [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= least) ?? least;
  const step =
    least <= 10
      ? decimal
      : ([15, 30, 60, 120, 300, 600, 1800].find((step) => step >= least) ?? Math.ceil(least / 3600) * 3600);
  const digits = Math.max(0, -Math.floor(Math.log10(step)));
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.max(0, Math.floor(to / step) - first + 1) }, (_, index) => {
    const seconds = (first + index) * step;
    return { seconds, label: step >= 60 ? `${seconds / 60} min` : `${seconds.toFixed(digits)} s` };
  });
}

/** The ticks for an axis of `width` pixels. A label stays inside it, and is left out if it would touch the one before. */
export function placeTicks(from: number, to: number, most: number, width: number): { label: string; left: number }[] {
  const placed = [];
  let freeFrom = 0;
  for (const { seconds, label } of ticksBetween(from, to, most)) {
    const labelWidth = label.length * LETTER_WIDTH;
    const left = ((seconds - from) / (to - from)) * (width - labelWidth);
    if (labelWidth > width || left < freeFrom) continue;
    placed.push({ label, left });
    freeFrom = left + labelWidth + LEAST_GAP;
  }
  return placed;
}
