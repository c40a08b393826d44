import type { Difference, EvalCase, EvalPlan, Score } from "../../generated/api";
import { formatCount, plural } from "../../lib/format";

export const NO_CALL = "no call";

export const describeInterval = ({ low, high }: Score) => `${Math.round(low * 100)} to ${Math.round(high * 100)}%`;

export const describeScore = ({ passes, runs }: Score) => `${formatCount(passes)} of ${formatCount(runs)}`;

/** The other side of a comparison, such as "38 of 50 last time, within the noise". */
export const describeOther = ({ other, isWithinNoise }: Difference, label: string) =>
  `${describeScore(other)} ${label}, ${isWithinNoise ? "within the noise" : "more than noise"}`;

/** Beside a `total` that may cover more cases than both sides have run. */
export function describeOtherBeside(total: Score, difference: Difference, label: string) {
  const other = describeOther(difference, label);
  return difference.this.runs === total.runs
    ? other
    : `on the same cases, ${describeScore(difference.this)} and ${other}`;
}

export const describePlan = ({ leastRequests, mostRequests }: EvalPlan) =>
  `${leastRequests < mostRequests ? `${formatCount(leastRequests)} to ` : ""}${plural(mostRequests, "request")}`;

export function describeWanted({ expect: { choice, noCall, calls, never } }: EvalCase): string {
  if (calls.length > 0) return calls.map(({ tool }) => tool).join(" → ");
  if (choice || noCall) return choice?.tool ?? NO_CALL;
  return never.length > 0 ? `never ${never.join(", ")}` : "an answer";
}
