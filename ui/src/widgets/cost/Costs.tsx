import { useCommand } from "../../backend";
import { Badge } from "../../components/Badge";
import type { CatalogCost, DocumentRef, ItemRef, Row, ServerId } from "../../generated/api";
import { plural } from "../../lib/format";
import { totalOf, useStep } from "../../state/chat";
import { tokensOf, useBreakdown, useCatalogCost } from "../../state/costs";
import { explainTokens } from "./format";
import { ResultTokens, Tokens } from "./Tokens";

export function ServerCost({ server }: { server: ServerId }) {
  const cost = useCatalogCost(server);
  if (cost?.isPartial) return <Tokens count={cost.tools} what="in a tool list that broke off" unit="+ tok" warn />;
  return <Tokens count={cost?.tools} what="in tool definitions" unit=" tok" />;
}

type ItemProps = { item: ItemRef; badge?: boolean };

export const ItemCost = (props: ItemProps) => <ItemCostIn cost={useCatalogCost(props.item.server)} {...props} />;

/** For the rows of a list, which asks once for all of them. */
export function ItemCostIn({ cost, item, badge }: ItemProps & { cost: CatalogCost | undefined }) {
  const tokens = tokensOf(item, cost);
  const what = item.kind === "tool" ? "in its name, description and input schema" : "in its entry in the list";
  if (!badge || tokens === undefined) return <Tokens count={tokens} what={what} />;
  return <Badge title={explainTokens(tokens, what)}>{plural(tokens, "token")}</Badge>;
}

export function ResultCost({ document }: { document: DocumentRef }) {
  return <ResultTokens count={useBreakdown(document)?.total} unit=" tok" />;
}

const READ_BY_MODEL = ["tools/list", "tools/call", "resources/read", "prompts/get"];

export function RowCost({ row }: { row: Row }) {
  if (row.kind === "model") return <StepCost row={row} />;
  return READ_BY_MODEL.includes(row.method) && row.status !== "pending" ? <AnsweredRowCost row={row} /> : null;
}

function StepCost({ row }: { row: Row }) {
  const tokens = useStep(row).data?.report?.tokens;
  return <Tokens count={tokens && totalOf(tokens)} what="given to the model" />;
}

function AnsweredRowCost({ row: { id, capture, seq, status, outcome, duration } }: { row: Row }) {
  // The row of a task or of several rounds is answered at once, and gets its result later.
  const version = [capture, seq, status, outcome, duration];
  return <ResultTokens count={useCommand("row_cost", { id }, [], { version }).data} />;
}
