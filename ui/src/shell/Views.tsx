import { Tabs } from "../components/Tabs";
import { ContextView } from "../features/context/ContextView";
import { SkyView } from "../features/sky/SkyView";
import { useViewState } from "../state/viewState";
import { MaximiseButton } from "./Pane";

const VIEWS = [
  { id: "sky", label: "Sky", View: SkyView },
  { id: "context", label: "Context", View: ContextView },
] as const;

/** The middle pane. */
export function Views() {
  const [view, setView] = useViewState<string>("view", "sky");
  const { id, View } = VIEWS.find(({ id }) => id === view) ?? VIEWS[0];
  return (
    <Tabs label="Views" className="pane-tabs" tabs={VIEWS} value={id} onChange={setView} aside={<MaximiseButton />}>
      <View />
    </Tabs>
  );
}
