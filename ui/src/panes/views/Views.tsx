import { useQuery } from "@tanstack/react-query";
import { serversQuery } from "../../backend";
import { Boundary } from "../../components/Boundary";
import { deferred } from "../../components/deferred";
import { Tabs } from "../../components/Tabs";
import { ChatLayer } from "../../features/chat/ChatLayer";
import { FindingsTab } from "../../features/findings/Summaries";
import { SearchBox } from "../../features/search/SearchBox";
import { EmptySky } from "../../features/sky/EmptySky";
import { useViewState } from "../../state/viewState";
import { MaximiseButton } from "../../widgets/Pane";
import { Welcome } from "./Welcome";
import "./views.css";

const AppsLayer = deferred(() => import("../../features/apps/AppsLayer"), "AppsLayer");
const CatalogView = deferred(() => import("../../features/catalog/CatalogView"), "CatalogView");
const ContextView = deferred(() => import("../../features/context/ContextView"), "ContextView");
const FindingsView = deferred(() => import("../../features/findings/FindingsView"), "FindingsView");
const SkyView = deferred(() => import("../../features/sky/SkyView"), "SkyView", EmptySky);
const TestsView = deferred(() => import("./TestsView"), "TestsView");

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
