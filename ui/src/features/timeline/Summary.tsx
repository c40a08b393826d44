import { useCommand } from "../../backend";
import { Empty } from "../../components/Empty";
import type { CallSummary } from "../../generated/api";
import { formatCount, formatDuration, plural } from "../../lib/format";
import { itemId, selectItem } from "../../state/selection";
import { ResultTokens } from "../../widgets/cost/Tokens";

const HEADINGS = ["Called", "Server", "Calls", "Errors", "Median", "95%", "Slowest", "Tokens a call"];

/** What the calls in the filter come to, for each tool, resource and prompt. */
export function Summary({ filter }: { filter: string }) {
  const { data, error } = useCommand("timeline_summary", { filter }, ["timeline"], { keepPrevious: true, gcTime: 0 });
  if (error) return <Empty title="No summary">{error.message}</Empty>;
  if (data?.length === 0)
    return (
      <Empty title="No calls among these rows">Call a tool, or widen the filter, and its figures show here.</Empty>
    );
  return (
    <div className="timeline-summary">
      <table aria-label="Summary of the calls">
        <thead>
          <tr>
            {HEADINGS.map((heading) => (
              <th key={heading}>{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {data?.map((summary) => (
            <Line key={itemId(summary.item)} {...summary} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Line({ item, serverName, calls, errors, median, p95, slowest, tokens, counted }: CallSummary) {
  return (
    <tr>
      <td>
        <button type="button" className="truncate" title={item.key} onClick={() => selectItem(item)}>
          {item.key}
        </button>
      </td>
      <td className="truncate muted">{serverName}</td>
      <td>{formatCount(calls)}</td>
      <td className={errors > 0 ? "tone-error" : "muted"}>{formatCount(errors)}</td>
      {[median, p95, slowest].map((latency, index) => (
        <td key={index}>{latency !== null && formatDuration(latency)}</td>
      ))}
      <td title={`${plural(tokens, "token")} in the latest ${plural(counted, "result")}`}>
        {counted > 0 && <ResultTokens count={Math.round(tokens / counted)} />}
      </td>
    </tr>
  );
}
