import clsx from "clsx";
import { TriangleAlert } from "lucide-react";
import { useMemo } from "react";
import { useCatalog, useServer } from "../../backend";
import { type Line, VirtualList } from "../../components/VirtualList";
import type { CatalogView, ServerView } from "../../generated/api";
import { formatCount } from "../../lib/format";
import { itemId, sameItem, selectItem, selectServer, useSelection } from "../../state/selection";
import { ItemCost } from "../cost/ItemCost";
import { useItemMarks } from "../findings/data";
import { ItemMarkIcon } from "../findings/Marks";
import { groupItems, KINDS, type Listed } from "./items";
import "./catalog.css";

/** The selected server's items, in the sidebar. */
export function ItemList() {
  const { server: name, item: selected, search } = useSelection();
  const server = useServer(name);
  const { data: catalog } = useCatalog(server);
  const marks = useItemMarks();
  const lines = useMemo(
    () =>
      groupItems(name ?? "", catalog?.items ?? [], search).flatMap(({ kind, listed }): Line<Listed>[] => [
        {
          heading: (
            <h2 className="side-heading eyebrow">
              {KINDS[kind].many} · {formatCount(listed.length)}
            </h2>
          ),
        },
        ...listed.map((value) => ({ value })),
      ]),
    [name, catalog, search],
  );
  return (
    <div className="item-lists">
      {catalog?.problems.map(({ kind, failure }) => (
        <button
          key={kind}
          type="button"
          className="side-row tone-error"
          title={failure.message}
          onClick={() => selectServer(name)}
        >
          <TriangleAlert size={12} aria-hidden />{" "}
          <span className="truncate">Listing {KINDS[kind].many.toLowerCase()} failed</span>
        </button>
      ))}
      {lines.length === 0 ? (
        server && <p className="side-note">{whyEmpty(server, catalog)}</p>
      ) : (
        <VirtualList
          key={name}
          label="Items"
          className="item-list"
          lines={lines}
          headingHeight={32}
          rowHeight={26}
          rowClassName="side-row item-row"
          isSelected={({ item }) => sameItem(item, selected)}
          onSelect={({ item }) => selectItem(item)}
        >
          {({ item, summary }) => (
            <>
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
                  <ItemCost item={item} />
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
  if (catalog?.items.length) return "No item matches the search.";
  if (state === "idle" || state === "failed") return `Connect ${name} to see its tools, resources and prompts.`;
  if (state === "connecting") return "Connecting…";
  return !catalog || catalog.loading ? "Listing…" : `${name} lists no tools, resources or prompts.`;
}
