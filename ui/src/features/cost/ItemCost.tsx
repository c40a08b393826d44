import { Badge } from "../../components/Badge";
import type { ItemRef } from "../../generated/api";
import { plural } from "../../lib/format";
import { useItemTokens } from "./data";
import { explainTokens } from "./format";
import { Tokens } from "./Tokens";

export function ItemCost({ item, badge }: { item: ItemRef; badge?: boolean }) {
  const tokens = useItemTokens(item);
  const what = item.kind === "tool" ? "in its name, description and input schema" : "in its entry in the list";
  if (!badge || tokens === undefined) return <Tokens count={tokens} what={what} />;
  return <Badge title={explainTokens(tokens, what)}>{plural(tokens, "token")}</Badge>;
}
