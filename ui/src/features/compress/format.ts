/** To one decimal, and never 100% while something is left. */
export const formatSaving = (before: number, after: number) =>
  `${Math.min(((before - after) * 100) / Math.max(before, 1), 99.9).toFixed(1)}%`;
