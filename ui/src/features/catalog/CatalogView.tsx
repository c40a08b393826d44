import { useMemo } from "react";
import { useCatalogs, useItem, useServers } from "../../backend";
import { Empty } from "../../components/Empty";
import { type Line, VirtualList } from "../../components/VirtualList";
import { formatCount } from "../../lib/format";
import { serverColor } from "../../lib/theme";
import { groupItems, KINDS, type Listed } from "../../state/items";
import { type Near, useFound } from "../../state/search";
import { sameItem, selectItem, useSelection } from "../../state/selection";
import { ItemCost } from "../../widgets/cost/Costs";
import { Signature } from "../../widgets/schema/SchemaOutline";
import { foundLines, Score } from "./foundLines";
import { Hints } from "./Hints";
import "./catalog.css";

/** The items of every connected server, with what each does and takes. */
export function CatalogView() {
  const [selected, found] = [useSelection(({ item }) => item), useFound()];
  const servers = useServers();
  const catalogs = useCatalogs(servers);
  const lines = useMemo(
    (): Line<Listed | Near>[] =>
      found
        ? foundLines(found, "catalog-heading")
        : servers.flatMap(({ id, name, color }, index) =>
            groupItems(id, catalogs[index]?.items ?? [], "").flatMap(({ kind, listed }): Line<Listed>[] => [
              {
                heading: (
                  <h2 className="catalog-heading eyebrow truncate">
                    <span style={{ color: serverColor(color) }}>{name}</span> {KINDS[kind].many} ·{" "}
                    {formatCount(listed.length)}
                  </h2>
                ),
              },
              ...listed.map((value) => ({ value })),
            ]),
          ),
    [servers, catalogs, found],
  );
  if (lines.length === 0) {
    if (found?.isWaiting) return null;
    if (catalogs.some((catalog) => catalog?.items.length))
      return <Empty title="No item matches">Try fewer words, or clear the search with Escape.</Empty>;
    return <Empty title="Nothing listed yet">Connect a server, and its tools, resources and prompts show here.</Empty>;
  }
  return (
    <VirtualList
      label="Catalog"
      className="catalog"
      lines={lines}
      headingHeight={36}
      rowHeight={72}
      rowClassName="catalog-row"
      isSelected={({ item }) => sameItem(item, selected)}
      onSelect={({ item }) => selectItem(item)}
    >
      {(listed) => <CatalogRow key={listed.item.key} {...listed} />}
    </VirtualList>
  );
}

function CatalogRow({ item, summary, ...near }: Listed | Near) {
  const schema = useItem(item).data?.inputSchema;
  return (
    <>
      <div className="row">
        <code className="catalog-name truncate">{summary.name}</code>
        <span className="grow truncate muted">{summary.title}</span>
        {"score" in near && <Score near={near} />}
        <Hints item={summary} />
        <ItemCost item={item} />
      </div>
      <p className={summary.problem ? "truncate tone-error" : "truncate"}>
        {summary.problem ?? summary.description?.slice(0, 400) ?? <span className="muted">No description</span>}
      </p>
      <p className="mono muted truncate">
        {summary.key !== summary.name
          ? [summary.key, summary.mimeType].filter(Boolean).join(" · ")
          : schema && <Signature schema={schema} />}
      </p>
    </>
  );
}
