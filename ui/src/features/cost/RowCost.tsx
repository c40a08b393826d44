import { useCommand } from "../../backend";
import type { Row } from "../../generated/api";
import { ResultTokens } from "./Tokens";

export function RowCost({ row }: { row: Row }) {
  return row.kind === "request" && row.status !== "pending" ? <AnsweredRowCost row={row} /> : null;
}

function AnsweredRowCost({ row: { id, capture, seq, status } }: { row: Row }) {
  return <ResultTokens count={useCommand("row_cost", { id }, [], { version: [capture, seq, status] }).data} />;
}
