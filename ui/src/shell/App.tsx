import { type ReactNode, useEffect } from "react";
import { Group, type Layout, Panel, Separator } from "react-resizable-panels";
import { Boundaries, Boundary } from "../components/Boundary";
import { deferred } from "../components/deferred";
import { Notices } from "../features/notices/Notices";
import { Timeline } from "../features/timeline/Timeline";
import { useShortcut } from "../lib/hooks";
import { Details } from "../panes/details/Details";
import { Sidebar } from "../panes/Sidebar";
import { Views } from "../panes/views/Views";
import { openPalette } from "../state/palette";
import { useChosenTheme } from "../state/theme";
import { readViewState, useViewState, writeViewState } from "../state/viewState";
import { Pane, usePaneKeys } from "../widgets/Pane";
import { warmUp } from "./warmUp";

const CapturesDialog = deferred(() => import("../features/captures/CapturesDialog"), "CapturesDialog");
const CaseDialog = deferred(() => import("../features/evals/CaseDialog"), "CaseDialog");
const ConfirmDialog = deferred(() => import("./ConfirmDialog"), "ConfirmDialog");
const HostDialogs = deferred(() => import("../features/hosts/HostDialogs"), "HostDialogs");
const Palette = deferred(() => import("./palette/Palette"), "Palette");
const QuestionTray = deferred(() => import("../features/questions/QuestionTray"), "QuestionTray");
const SavedDialog = deferred(() => import("../features/saved-calls/SavedDialog"), "SavedDialog");
const ServerDialog = deferred(() => import("../features/servers/ServerDialog"), "ServerDialog");
const ShareDialog = deferred(() => import("../features/timeline/ShareDialog"), "ShareDialog");
const SignInPrompt = deferred(() => import("../features/sign-in/SignInPrompt"), "SignInPrompt");

export function App() {
  usePaneKeys();
  useShortcut("Mod+p", openPalette);
  useShortcut("Mod+P", openPalette);
  useChosenTheme();
  // A frame's callback runs before it is painted, and a timer that it sets after.
  useEffect(() => {
    requestAnimationFrame(() => setTimeout(warmUp));
  }, []);
  const [lastReset] = useViewState("layout-reset", 0);
  return (
    <>
      <Panes key={lastReset} />
      <div className="overlays">
        <Boundaries>
          <ServerDialog />
          <CapturesDialog />
          <HostDialogs />
          <SavedDialog />
          <CaseDialog />
          <ShareDialog />
          <Palette />
          <ConfirmDialog />
          <Notices />
        </Boundaries>
      </div>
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
              <Boundary>
                <Views />
              </Boundary>
              <div className="waiting-cards">
                <Boundaries>
                  <SignInPrompt />
                  <QuestionTray />
                </Boundaries>
              </div>
            </Pane>
          </Panel>
          <Separator className="separator" aria-label="Resize the timeline" />
          <Panel id="timeline" defaultSize="34%" minSize={130}>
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
