import type { ReactNode } from "react";
import { useCommand } from "../../backend";
import { FailureCard } from "../../components/Problems";
import type { CallView, DocumentRef } from "../../generated/api";
import { formatCount, plural } from "../../lib/format";
import "./changes.css";

const SIGNS = { " ": "same", "-": "removed", "+": "added" };

type Answered = Pick<CallView, "reply">;

/** What changed from one call's result to another's. */
export function DiffView({ old, next, title }: { old: Answered; next: Answered; title: ReactNode }) {
  if (old.reply && next.reply) return <Lines old={old.reply} next={next.reply} title={title} />;
  return <p className="muted result-note">One of the two calls got no reply, so there is nothing to compare.</p>;
}

function Lines({ old, next, title }: { old: DocumentRef; next: DocumentRef; title: ReactNode }) {
  const { data: diff, error } = useCommand("result_diff", { old, new: next });
  if (error) return <FailureCard failure={error} />;
  return (
    <section className="result-diff" aria-label="Difference">
      <header className="row">
        <span className="grow truncate">{title}</span>
        {!diff && "comparing…"}
        {diff?.hunks.length === 0 && "no change"}
        {diff && diff.removed > 0 && <code className="tone-error">−{formatCount(diff.removed)}</code>}
        {diff && diff.added > 0 && <code className="tone-ok">+{formatCount(diff.added)}</code>}
      </header>
      {diff?.hunks.map(({ place, lines }, index) => (
        <div key={index} className="result-hunk mono">
          {place && <p className="result-place truncate">{place}</p>}
          {lines.map(({ sign, parts: [before, differing, after] }, index) => (
            <p key={index} className="result-line" data-change={SIGNS[sign]}>
              <span>{sign}</span>
              <span>
                {before}
                {differing && <mark>{differing}</mark>}
                {after}
              </span>
            </p>
          ))}
        </div>
      ))}
      {diff && diff.omitted > 0 && <p className="muted result-note">{plural(diff.omitted, "more changed line")}.</p>}
    </section>
  );
}
