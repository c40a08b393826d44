import type { Row } from "../../generated/api";

export function RowCost(_: { row: Row }) {
  return null;
}
