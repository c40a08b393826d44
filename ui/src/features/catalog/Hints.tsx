import { Badge } from "../../components/Badge";
import type { ItemSummary } from "../../generated/api";

/** An item's annotations as badges. */
export function Hints({ item }: { item: ItemSummary }) {
  return (
    <>
      {item.problem && <Badge tone="error">invalid</Badge>}
      {item.appUri && <Badge>app</Badge>}
      {item.hints.map((hint) => (
        <Badge key={hint} tone={hint === "destructive" ? "warning" : undefined}>
          {hint}
        </Badge>
      ))}
    </>
  );
}
