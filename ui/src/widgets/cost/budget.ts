import { serverColor } from "../../lib/theme";
import { useServerCosts } from "../../state/costs";
import { useViewState } from "../../state/viewState";
import { formatTokens } from "./format";
import type { Share } from "./ShareBar";

export const WINDOWS = [8_000, 32_000, 128_000, 200_000, 400_000, 1_000_000].map((tokens) => ({
  value: String(tokens),
  label: `${formatTokens(tokens)} tokens`,
}));

/** The chosen context window, and what each connected server puts in it before the first word. */
export function useBudget() {
  const [capacity, setCapacity] = useViewState("context.window", 200_000);
  const costs = useServerCosts();
  const shares = costs.map(
    ({ server, cost }): Share => ({
      label: server.name,
      tokens: cost.tools + cost.instructions,
      color: serverColor(server.color),
    }),
  );
  const isPartial = costs.some(({ cost }) => cost.isPartial);
  return { capacity, setCapacity, costs, shares, upFront: sumTokens(shares), isPartial };
}

export const sumTokens = (parts: { tokens: number }[]) => parts.reduce((sum, { tokens }) => sum + tokens, 0);
