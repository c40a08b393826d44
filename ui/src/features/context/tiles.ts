import { nameOf } from "../../backend";
import type { ItemRef, ResultsCost, ServerView } from "../../generated/api";
import { plural } from "../../lib/format";
import { serverColor } from "../../lib/theme";
import type { ServerCosts } from "../../state/costs";
import { sumTokens } from "../../widgets/cost/budget";

export type Part = "description" | "schema" | "name" | "results";

export type Tile = {
  label: string;
  tokens: number;
  color?: string;
  item?: ItemRef;
  part?: Part;
  children?: Tile[];
};

/** Past this many, a server's cheaper tools would be specks, and share one tile. */
const MOST_TILES = 60;

function largest(tiles: Tile[]): Tile[] {
  const sorted = tiles.filter(({ tokens }) => tokens > 0).sort((a, b) => b.tokens - a.tokens);
  if (sorted.length <= MOST_TILES + 1) return sorted;
  const rest = sorted.splice(MOST_TILES);
  return [...sorted, { label: plural(rest.length, "smaller item"), tokens: sumTokens(rest), part: "name" }];
}

const group = (label: string, color: string, children: Tile[]): Tile => ({
  label,
  color,
  tokens: sumTokens(children),
  children: largest(children),
});

/** Server, then tool, then description and schema. */
export function definitionTiles(costs: ServerCosts): Tile[] {
  return costs.map(({ server, cost }) => {
    const tools = cost.items.filter(({ kind }) => kind === "tool");
    const tiles = tools.map(
      ({ kind, key, tokens, description, schema }): Tile => ({
        label: key,
        tokens,
        item: { server: server.id, kind, key },
        children: [
          { label: "description", part: "description", tokens: description },
          { label: "schema", part: "schema", tokens: schema },
          { label: "name and punctuation", part: "name", tokens: tokens - description - schema },
        ],
      }),
    );
    const instructions: Tile = { label: "instructions", tokens: cost.instructions, part: "description" };
    return group(server.name, serverColor(server.color), [...tiles, instructions]);
  });
}

/** Server, then the tool, resource or prompt whose results they are. */
export function resultTiles(results: ResultsCost[], listed: ServerView[]): Tile[] {
  const servers = new Map(results.map(({ item, color }) => [item.server, color]));
  return [...servers].map(([server, color]) => {
    const own = results.filter(({ item }) => item.server === server);
    const tiles = own.map(
      ({ item, calls, tokens }): Tile => ({ label: `${item.key} ×${calls}`, tokens, item, part: "results" }),
    );
    return group(nameOf(listed, server), serverColor(color), tiles);
  });
}
