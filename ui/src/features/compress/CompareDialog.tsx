import { useState } from "react";
import { useCommand } from "../../backend";
import { Dialog } from "../../components/Dialog";
import { Input } from "../../components/Input";
import { FailureCard } from "../../components/Problems";
import { Segments } from "../../components/Segments";
import type { Compression, DocumentRef } from "../../generated/api";
import { formatCount, plural } from "../../lib/format";
import { useSettled } from "../../lib/hooks";
import { useViewState } from "../../state/viewState";
import { TOKENIZER_NOTE } from "../../widgets/cost/format";
import { ShareBar } from "../../widgets/cost/ShareBar";
import { formatSaving } from "./format";
import { PartView } from "./PartView";

const MODES = ["Lossless", "Standard", "Budget"] as const;
type Mode = (typeof MODES)[number];

const HINTS: Record<Mode, string> = {
  Lossless: "Leaves nothing out.",
  Standard: "Leaves out what repeats. Keeps errors, outliers and totals.",
  Budget: "tokens for each text. Errors go last.",
};
const FIRST_BYTES = 32 * 1024;

/** Whole numbers as people type them, with or without separators of thousands. */
function readBudget(typed: string): number | null {
  const digits = typed.replace(/[\s,_]/g, "");
  return /^\d{1,9}$/.test(digits) && Number(digits) > 0 ? Number(digits) : null;
}

export function CompareDialog({ document, onClose }: { document: DocumentRef; onClose: () => void }) {
  const [mode, setMode] = useViewState<Mode>("compress.mode", "Standard");
  const [typed, setTyped] = useViewState("compress.budget", "2000");
  const [limit, setLimit] = useState(FIRST_BYTES);
  const budget = readBudget(useSettled(typed, 200));
  const isBadBudget = mode === "Budget" && budget === null;
  const input = { document, lossless: mode === "Lossless", budget: mode === "Budget" ? budget : null, limit };
  const { data, error, isFetching } = useCommand("result_compressed", input, [], { keepPrevious: true });
  return (
    <Dialog title="The result, compressed" onClose={onClose}>
      <div className="compare-controls row">
        <Segments label="How much to leave out" options={MODES} value={mode} onChange={setMode} />
        {mode === "Budget" && (
          <Input
            aria-label="Token budget"
            aria-invalid={isBadBudget}
            inputMode="numeric"
            value={typed}
            onChange={setTyped}
          />
        )}
        {isBadBudget ? (
          <span className="grow tone-error" role="alert">
            Type a whole number of tokens. Until then no budget applies.
          </span>
        ) : (
          <span className="grow truncate muted">{HINTS[mode]}</span>
        )}
        {data && <Saving {...data} />}
      </div>
      <div className="dialog-body compare" aria-busy={isFetching}>
        {error && <FailureCard failure={error} />}
        {!data && !error && <p className="muted">Compressing…</p>}
        {data?.parts.map((part, index) => (
          <PartView key={index} part={part} onMore={() => setLimit(limit * 4)} />
        ))}
        {data && data.moreParts > 0 && (
          <p className="muted">The total also counts {plural(data.moreParts, "more text")}.</p>
        )}
      </div>
      <footer className="compare-footer muted">
        <span className="grow">
          A preview: no original is stored. Agents get this from <code>merak serve compress</code> or{" "}
          <code>merak proxy</code>.
        </span>
        <span>{TOKENIZER_NOTE}</span>
      </footer>
    </Dialog>
  );
}

function Saving({ originalTokens, tokens }: Compression) {
  return (
    <div className="compare-saving" role="status">
      <span>
        <b className={tokens < originalTokens ? "tone-ok" : undefined}>{formatSaving(originalTokens, tokens)}</b> saved:{" "}
        {formatCount(originalTokens - tokens)} of {plural(originalTokens, "token")}
      </span>
      <ShareBar
        shares={[{ label: "saved", tokens: originalTokens - tokens, color: "var(--ok)" }]}
        whole={originalTokens}
      />
    </div>
  );
}
