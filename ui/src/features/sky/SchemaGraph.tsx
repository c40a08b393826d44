import type { ItemRef } from "../../generated/api";

export function SchemaGraph(_: { item: ItemRef }) {
  return null;
}
