import clsx from "clsx";
import { showView } from "../../state/layout";
import { useBudget } from "./budget";
import { explainTokens, formatTokens } from "./format";
import { ShareBar } from "./ShareBar";

/** The Context view in one line; a click opens it. */
export function ContextGauge() {
  const { capacity, shares, upFront, isPartial } = useBudget();
  return (
    <button
      type="button"
      className="context-gauge row"
      title={explainTokens(upFront, "of tool definitions and server instructions")}
      onClick={() => showView("context")}
    >
      <span className="context-gauge-label">Context before the first word</span>
      <ShareBar shares={shares} whole={Math.max(capacity, upFront)} />
      <span className={clsx("mono", upFront > capacity ? "tone-error" : "context-gauge-figure")}>
        {isPartial && "at least "}
        {formatTokens(upFront)} / {formatTokens(capacity)}
      </span>
    </button>
  );
}
