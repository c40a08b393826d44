import type { DocumentRef } from "../../generated/api";

export function ResultBreakdown(_: { document: DocumentRef }) {
  return null;
}
