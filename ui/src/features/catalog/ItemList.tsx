import clsx from "clsx";
import { TriangleAlert } from "lucide-react";
import { useMemo } from "react";
import { isListed, nameOf, useCatalog, useServer, useServers } from "../../backend";
import { deferred } from "../../components/deferred";
import type { Line } from "../../components/VirtualList";
import type { CatalogView, ServerView } from "../../generated/api";
import { formatCount } from "../../lib/format";
import { serverColor } from "../../lib/theme";
import { useServerCosts } from "../../state/costs";
import { useItemMarks } from "../../state/findings";
import { groupItems, KINDS, type Listed } from "../../state/items";
import { type Near, useFound } from "../../state/search";
import { itemId, sameItem, selectItem, selectServer, useSelection } from "../../state/selection";
import { ItemCostIn } from "../../widgets/cost/Costs";
import { ItemMarkIcon } from "../../widgets/FindingMarks";
import { foundLines, Score } from "./foundLines";
import "./catalog.css";

const VirtualList = deferred(() => import("../../components/VirtualList"), "VirtualList");

/** The selected server's items, in the sidebar. */
export function ItemList() {
  const { server: id, item: selected } = useSelection();
  const server = useServer(id);
  const { data: catalog } = useCatalog(server);
  const [found, servers] = [useFound(), useServers()];
  const [marks, costs] = [useItemMarks(), useServerCosts(isListed)];
  const lines = useMemo(
    (): Line<Listed | Near>[] =>
      found
        ? foundLines(found, "side-heading")
        : (id ? groupItems(id, catalog?.items ?? [], "") : []).flatMap(({ kind, listed }): Line<Listed>[] => [
            {
              heading: (
                <h2 className="side-heading eyebrow">
                  {KINDS[kind].many} · {formatCount(listed.length)}
                </h2>
              ),
            },
            ...listed.map((value) => ({ value })),
          ]),
    [id, catalog, found],
  );
  return (
    <div className="item-lists">
      {catalog?.problems.map(({ kind, failure }) => (
        <button
          key={kind}
          type="button"
          className="side-row tone-error"
          title={failure.message}
          onClick={() => selectServer(id)}
        >
          <TriangleAlert size={12} aria-hidden />{" "}
          <span className="truncate">Listing {KINDS[kind].many.toLowerCase()} failed</span>
        </button>
      ))}
      {lines.length === 0 ? (
        (found || server) && (
          <p className="side-note">
            {server && !found
              ? whyEmpty(server, catalog)
              : found?.isWaiting
                ? "Comparing…"
                : "No item matches the search."}
          </p>
        )
      ) : (
        <VirtualList
          key={found ? "found" : id}
          label="Items"
          className="item-list"
          lines={lines}
          headingHeight={32}
          rowHeight={26}
          rowClassName="side-row item-row"
          isSelected={({ item }) => sameItem(item, selected)}
          onSelect={({ item }) => selectItem(item)}
        >
          {({ item, summary, ...near }) => (
            <>
              {"score" in near && (
                <span
                  className="near-server"
                  title={nameOf(servers, item.server)}
                  style={{ background: serverColor(servers.find(({ id }) => id === item.server)?.color ?? 0) }}
                />
              )}
              <code
                className={clsx("grow truncate", summary.problem && "tone-error")}
                title={summary.problem ?? summary.key}
              >
                {summary.name}
              </code>
              {summary.problem ? (
                <TriangleAlert size={12} className="tone-error" aria-label="invalid" />
              ) : (
                <>
                  <ItemMarkIcon mark={marks.get(itemId(item))} />
                  {"score" in near ? (
                    <Score near={near} />
                  ) : (
                    <ItemCostIn cost={costs.find(({ server }) => server.id === item.server)?.cost} item={item} />
                  )}
                </>
              )}
            </>
          )}
        </VirtualList>
      )}
    </div>
  );
}

function whyEmpty({ name, state }: ServerView, catalog: CatalogView | undefined): string {
  if (state === "idle" || state === "failed") return `Connect ${name} to see its tools, resources and prompts.`;
  if (state === "connecting") return "Connecting…";
  return !catalog || catalog.loading ? "Listing…" : `${name} lists no tools, resources or prompts.`;
}
