import { useState } from "react";
import { useCommand } from "../../backend";
import { Button } from "../../components/Button";
import type { DocumentRef, RecordView } from "../../generated/api";
import { useBreakdown } from "../../state/costs";
import { formatTokens } from "../../widgets/cost/format";
import { CompareDialog } from "./CompareDialog";
import { formatSaving } from "./format";
import "./compress.css";

/** A larger result takes seconds to compress, so that waits until it is asked for. */
const MOST_TOKENS_UNASKED = 500_000;

/** What a result would cost compressed, and the way to see both forms. Nothing if it hands a model no text. */
export function CompressedRow({ document }: { document: DocumentRef }) {
  const total = useBreakdown(document)?.total ?? 0;
  const input = { document, lossless: false, budget: null, limit: 0 };
  const { data } = useCommand("result_compressed", total > 0 && total <= MOST_TOKENS_UNASKED ? input : null);
  const [isOpen, setOpen] = useState(false);
  if (total === 0) return null;
  return (
    <div className="compressed-row row">
      <span className="muted">Compressed:</span>
      <span className="grow truncate muted">
        {data &&
          (data.tokens < data.originalTokens ? (
            <>
              <b className="tone-ok">{formatSaving(data.originalTokens, data.tokens)}</b> saved,{" "}
              {formatTokens(data.tokens)} tok left
            </>
          ) : (
            "nothing to save"
          ))}
      </span>
      <Button variant="quiet" onPress={() => setOpen(true)}>
        Compare
      </Button>
      {isOpen && <CompareDialog document={document} onClose={() => setOpen(false)} />}
    </div>
  );
}

/** The same for the reply among an exchange's records. Lists are definitions rather than results. */
export function CompressedReply({ method, records }: { method: string; records: RecordView[] }) {
  const reply = records.findLast(({ direction, frame }) => direction === "in" && frame)?.frame;
  return reply && !method.endsWith("/list") ? <CompressedRow document={reply} /> : null;
}
