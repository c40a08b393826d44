import type { ItemRef } from "../../generated/api";

export function ItemCost(_: { item: ItemRef; badge?: boolean }) {
  return null;
}
