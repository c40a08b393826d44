import type { ReactNode } from "react";
import { Group, type Layout, Panel, Separator } from "react-resizable-panels";
import { QuestionDialog } from "../components/Dialog";
import { CapturesDialog } from "../features/captures/CapturesDialog";
import { HostDialogs } from "../features/hosts/HostDialogs";
import { Notices } from "../features/notices/Notices";
import { Palette } from "../features/palette/Palette";
import { QuestionTray } from "../features/questions/QuestionTray";
import { SavedDialog } from "../features/saved/SavedDialog";
import { ServerDialog } from "../features/servers/ServerDialog";
import { SignInPrompt } from "../features/sign-in/SignInPrompt";
import { Timeline } from "../features/timeline/Timeline";
import { useChosenTheme } from "../state/theme";
import { readViewState, useViewState, writeViewState } from "../state/viewState";
import { Details } from "./Details";
import { Pane, usePaneKeys } from "./Pane";
import { Sidebar } from "./Sidebar";
import { Views } from "./Views";

export function App() {
  usePaneKeys();
  useChosenTheme();
  const [lastReset] = useViewState("layout-reset", 0);
  return (
    <>
      <Panes key={lastReset} />
      <ServerDialog />
      <CapturesDialog />
      <HostDialogs />
      <SavedDialog />
      <Palette />
      <QuestionDialog />
      <Notices />
    </>
  );
}

function Panes() {
  const isNarrow = window.innerWidth < 1200;
  return (
    <Split orientation="horizontal">
      <Panel id="servers" defaultSize={isNarrow ? 200 : 236} minSize={200} groupResizeBehavior="preserve-pixel-size">
        <Pane name="Sidebar">
          <Sidebar />
        </Pane>
      </Panel>
      <Separator className="separator" aria-label="Resize the sidebar" />
      <Panel id="middle" minSize={486}>
        <Split orientation="vertical">
          <Panel id="views" minSize={120}>
            <Pane name="View">
              <Views />
              <div className="waiting-cards">
                <SignInPrompt />
                <QuestionTray />
              </div>
            </Pane>
          </Panel>
          <Separator className="separator" aria-label="Resize the timeline" />
          <Panel id="timeline" defaultSize="32%" minSize={110}>
            <Pane name="Timeline">
              <Timeline />
            </Pane>
          </Panel>
        </Split>
      </Panel>
      <Separator className="separator" aria-label="Resize the details" />
      <Panel id="details" defaultSize={isNarrow ? 330 : 384} minSize={300} groupResizeBehavior="preserve-pixel-size">
        <Pane name="Details">
          <Details />
        </Pane>
      </Panel>
    </Split>
  );
}

function Split({ orientation, children }: { orientation: "horizontal" | "vertical"; children: ReactNode }) {
  const key = `layout:${orientation}`;
  return (
    <Group
      orientation={orientation}
      defaultLayout={readViewState<Layout | null>(key) ?? undefined}
      onLayoutChanged={(layout) => writeViewState(key, layout)}
    >
      {children}
    </Group>
  );
}
