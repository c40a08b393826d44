import type { ItemKind, ItemRef, ItemSummary, ServerId } from "../generated/api";

export const KINDS: Record<ItemKind, { one: string; many: string }> = {
  tool: { one: "Tool", many: "Tools" },
  resource: { one: "Resource", many: "Resources" },
  template: { one: "Template", many: "Templates" },
  prompt: { one: "Prompt", many: "Prompts" },
};

export type Listed = { item: ItemRef; summary: ItemSummary };

/** A server's items that hold every word of `search`, by kind. A kind with none is left out. */
export function groupItems(
  server: ServerId,
  items: ItemSummary[],
  search: string,
): { kind: ItemKind; listed: Listed[] }[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const holdsAll = ({ name, key, title, description }: ItemSummary) =>
    words.every((word) => [name, key, title, description].some((text) => text?.toLowerCase().includes(word)));
  const found = words.length > 0 ? items.filter(holdsAll) : items;
  return (Object.keys(KINDS) as ItemKind[]).flatMap((kind) => {
    const listed = found
      .filter((summary) => summary.kind === kind)
      .map((summary) => ({ item: { server, kind, key: summary.key }, summary }));
    return listed.length > 0 ? { kind, listed } : [];
  });
}
