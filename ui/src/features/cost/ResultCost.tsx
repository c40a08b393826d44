import type { DocumentRef } from "../../generated/api";
import { useBreakdown } from "./data";
import { ResultTokens } from "./Tokens";

export function ResultCost({ document }: { document: DocumentRef }) {
  return <ResultTokens count={useBreakdown(document)?.total} unit=" tok" />;
}
