import type { DocumentRef } from "../../generated/api";

export function ResultCost(_: { document: DocumentRef }) {
  return null;
}
