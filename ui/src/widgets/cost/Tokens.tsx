import clsx from "clsx";
import { explainTokens, formatTokens } from "./format";
import "./cost.css";

type Props = { count: number | null | undefined; what: string; unit?: string; warn?: boolean };

/** A count in short, with the exact figure and its meaning on hover. Nothing while it is unknown. */
export function Tokens({ count, what, unit = "", warn }: Props) {
  if (count === null || count === undefined) return null;
  return (
    <span className={clsx("tokens", warn && "tone-warning")} title={explainTokens(count, what)}>
      {formatTokens(count)}
      {unit}
    </span>
  );
}

/** Some hosts cut a result off at this size. */
const LARGE_RESULT = 25_000;

export function ResultTokens({ count, unit }: { count: number | null | undefined; unit?: string }) {
  const warn = (count ?? 0) > LARGE_RESULT;
  const what = warn ? "in the result; some hosts cut results off at 25,000" : "in the result";
  return <Tokens count={count} what={what} unit={unit} warn={warn} />;
}
