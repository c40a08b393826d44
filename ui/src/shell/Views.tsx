import { useQuery } from "@tanstack/react-query";
import { useRef } from "react";
import { serversQuery } from "../backend";
import { Boundary } from "../components/Boundary";
import { Input } from "../components/Input";
import { Tabs } from "../components/Tabs";
import { AppsLayer } from "../features/apps/AppsLayer";
import { CatalogView } from "../features/catalog/CatalogView";
import { ContextView } from "../features/context/ContextView";
import { FindingsView } from "../features/findings/FindingsView";
import { FindingsTab } from "../features/findings/Marks";
import { SavedView } from "../features/saved/SavedView";
import { Welcome } from "../features/servers/Welcome";
import { SkyView } from "../features/sky/SkyView";
import { MODIFIER, useShortcut } from "../lib/hooks";
import { setSearch, useSelection } from "../state/selection";
import { useViewState } from "../state/viewState";
import { MaximiseButton } from "./Pane";

export const VIEWS = [
  { id: "sky", label: "Sky", View: SkyView },
  { id: "catalog", label: "Catalog", View: CatalogView },
  { id: "apps", label: "Apps", View: () => null },
  { id: "findings", label: <FindingsTab />, View: FindingsView },
  { id: "context", label: "Context", View: ContextView },
  { id: "saved", label: "Saved", View: SavedView },
] as const;

/** The middle pane. */
export function Views() {
  const [view, setView] = useViewState<string>("view", "sky");
  const { id, View } = VIEWS.find(({ id }) => id === view) ?? VIEWS[0];
  const { data: hasServers } = useQuery({
    ...serversQuery,
    select: (servers) => servers.length > 0,
  });
  return (
    <>
      <Tabs
        label="Views"
        className="pane-tabs"
        tabs={VIEWS}
        value={id}
        onChange={setView}
        aside={
          <>
            <Search />
            <MaximiseButton />
          </>
        }
      >
        <Boundary key={id}>{hasServers === false ? <Welcome /> : <View />}</Boundary>
      </Tabs>
      <Boundary>
        <AppsLayer isShown={id === "apps" && hasServers === true} />
      </Boundary>
    </>
  );
}

function Search() {
  const search = useSelection((selection) => selection.search);
  const input = useRef<HTMLInputElement>(null);
  useShortcut("Mod+k", () => {
    input.current?.focus();
    input.current?.select();
  });
  return (
    <div className="search">
      <Input
        ref={input}
        aria-label="Search items"
        placeholder="Search"
        value={search}
        onChange={setSearch}
        onKeyDown={({ key }) => {
          if (key === "Escape") setSearch("");
          if (key === "ArrowDown" || key === "Enter") document.querySelector<HTMLElement>(".item-list")?.focus();
        }}
      />
      {!search && <kbd className="muted">{MODIFIER} K</kbd>}
    </div>
  );
}
