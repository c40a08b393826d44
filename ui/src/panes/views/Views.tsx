import { useQuery } from "@tanstack/react-query";
import { serversQuery } from "../../backend";
import { Boundary } from "../../components/Boundary";
import { Tabs } from "../../components/Tabs";
import { AppsLayer } from "../../features/apps/AppsLayer";
import { CatalogView } from "../../features/catalog/CatalogView";
import { ChatLayer } from "../../features/chat/ChatLayer";
import { ContextView } from "../../features/context/ContextView";
import { FindingsView } from "../../features/findings/FindingsView";
import { FindingsTab } from "../../features/findings/Summaries";
import { SearchBox } from "../../features/search/SearchBox";
import { SkyView } from "../../features/sky/SkyView";
import { useViewState } from "../../state/viewState";
import { MaximiseButton } from "../../widgets/Pane";
import { TestsView } from "./TestsView";
import { Welcome } from "./Welcome";
import "./views.css";

export const VIEWS = [
  { id: "sky", label: "Sky", View: SkyView },
  { id: "catalog", label: "Catalog", View: CatalogView },
  { id: "apps", label: "Apps", View: () => null },
  { id: "chat", label: "Chat", View: () => null },
  { id: "tests", label: "Tests", View: TestsView },
  { id: "findings", label: <FindingsTab />, View: FindingsView },
  { id: "context", label: "Context", View: ContextView },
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
            <SearchBox />
            <MaximiseButton />
          </>
        }
      >
        <Boundary key={id}>{hasServers === false ? <Welcome /> : <View />}</Boundary>
      </Tabs>
      <Boundary>
        <AppsLayer isShown={id === "apps" && hasServers === true} />
      </Boundary>
      <Boundary>
        <ChatLayer isShown={id === "chat" && hasServers === true} />
      </Boundary>
    </>
  );
}
