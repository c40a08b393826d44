import { useCommand } from "../../backend";
import type { Row } from "../../generated/api";
import { ResultTokens } from "./Tokens";

const READ_BY_MODEL = ["tools/list", "tools/call", "resources/read", "prompts/get"];

export function RowCost({ row }: { row: Row }) {
  return READ_BY_MODEL.includes(row.method) && row.status !== "pending" ? <AnsweredRowCost row={row} /> : null;
}

function AnsweredRowCost({ row: { id, capture, seq, status } }: { row: Row }) {
  return <ResultTokens count={useCommand("row_cost", { id }, [], { version: [capture, seq, status] }).data} />;
}
