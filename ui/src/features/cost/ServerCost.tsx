import { useCatalogCost } from "./data";
import { Tokens } from "./Tokens";

export function ServerCost({ server }: { server: string }) {
  return <Tokens count={useCatalogCost(server)?.tools} what="in tool definitions" />;
}
