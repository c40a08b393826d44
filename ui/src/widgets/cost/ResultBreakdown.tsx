import { ChevronDown, ChevronRight } from "lucide-react";
import type { DocumentRef, TokenBreakdown } from "../../generated/api";
import { formatCount, plural } from "../../lib/format";
import { useBreakdown } from "../../state/costs";
import { useViewState } from "../../state/viewState";
import { formatShare, formatTokens, TOKENIZER_NOTE } from "./format";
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
  const Chevron = open ? ChevronDown : ChevronRight;
  return (
    <details className="token-breakdown" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="row">
        <Chevron size={12} aria-hidden />
        <span>Where the tokens go</span>
        <ShareBar shares={shares} whole={parts.total} />
      </summary>
      <div className="stack tight">
        <span className="token-shares muted">
          {shares.map(({ label, tokens, color }) => (
            <span key={label} title={plural(tokens, "token")}>
              <b style={{ color }}>{formatShare(tokens / parts.total)}</b> {label}
            </span>
          ))}
        </span>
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
          {parts.media > 0 && `, not counting ${plural(parts.media, "media block")}`}. {TOKENIZER_NOTE}
        </p>
      </div>
    </details>
  );
}
