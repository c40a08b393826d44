import type { DocumentRef, TokenBreakdown } from "../../generated/api";
import { formatCount, plural } from "../../lib/format";
import { useViewState } from "../../state/viewState";
import { useBreakdown } from "./data";
import { CAVEAT, formatShare, formatTokens } from "./format";
import { type Share, ShareBar } from "./ShareBar";

function sharesOf(parts: TokenBreakdown): Share[] {
  const structured = parts.repeatsStructured ? "the same again as structuredContent" : "structuredContent";
  return [
    { label: "indentation", tokens: parts.indentation, color: "var(--json-number)" },
    { label: "repeated keys", tokens: parts.repeatedKeys, color: "var(--json-literal)" },
    { label: "values", tokens: parts.values, color: "var(--json-key)" },
    { label: "text", tokens: parts.text, color: "var(--json-string)" },
    { label: structured, tokens: parts.structured, color: "var(--muted)" },
  ].filter(({ tokens }) => tokens > 0);
}

export function ResultBreakdown({ document }: { document: DocumentRef }) {
  const parts = useBreakdown(document);
  const [open, setOpen] = useViewState("cost.breakdown", false);
  if (!parts?.total) return null;
  const shares = sharesOf(parts);
  return (
    <details className="token-breakdown" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <span className="row">
          <strong className="grow">Where the tokens go</strong>
          <span className="muted">{open ? "Less" : "More"}</span>
        </span>
        <ShareBar shares={shares} whole={parts.total} />
        <span className="token-shares muted">
          {shares.map(({ label, tokens, color }) => (
            <span key={label} title={plural(tokens, "token")}>
              <b style={{ color }}>{formatShare(tokens / parts.total)}</b> {label}
            </span>
          ))}
        </span>
      </summary>
      <div className="stack tight">
        {parts.paths.length > 0 && (
          <ol className="token-paths" aria-label="Heaviest JSON paths">
            {parts.paths.map(({ path, tokens, occurrences }) => (
              <li key={path} className="row mono">
                <span className="grow truncate" title={path}>
                  {path}
                </span>
                {occurrences > 1 && <span className="muted">×{formatCount(occurrences)}</span>}
                <span>{formatTokens(tokens)}</span>
              </li>
            ))}
          </ol>
        )}
        {parts.repeatsStructured > 0 && (
          <p>
            {plural(parts.repeatsStructured, "token")} of text repeat structuredContent. A host that passes on both pays
            twice.
          </p>
        )}
        <p className="muted">
          {plural(parts.total, "token")}
          {parts.media > 0 && `, not counting ${plural(parts.media, "media block")}`}. {CAVEAT}
        </p>
      </div>
    </details>
  );
}
