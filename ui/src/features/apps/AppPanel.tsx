import { LayoutGrid, PictureInPicture2, Repeat, RotateCw, SquareDashedMousePointer, Wrench, X } from "lucide-react";
import { useRef } from "react";
import { ToggleButton } from "react-aria-components";
import { openDeveloperTools, rpc } from "../../backend";
import { Button, IconButton } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { Segments } from "../../components/Segments";
import type { AppView } from "../../generated/api";
import { MODIFIER } from "../../lib/hooks";
import { modeKey, showApp } from "../../state/apps";
import { attempt } from "../../state/toasts";
import { useViewState } from "../../state/viewState";
import { stageColors, useFrameEmulation, widthOf } from "../../widgets/app/emulation";
import { closeApp } from "../../widgets/app/sessions";
import { reloadApp, useLiveApp } from "../../widgets/app/useLiveApp";
import { ServerName } from "../../widgets/ServerName";
import { AppStatusBar } from "./AppStatusBar";
import { Copies, columnsOf, ORIGINAL } from "./Copies";
import { HostControls } from "./HostControls";

export const callAgain = ({ load }: AppView) => attempt(rpc("app_call_again", { load }));

/** An open app in its emulated host. It stays mounted while hidden, since a frame that is moved starts over. */
export function AppPanel({ app: latest, isShown }: { app: AppView; isShown: boolean }) {
  const [wantsSideBySide, setSideBySide] = useViewState(`app-side-by-side:${latest.id}`, false);
  const isSideBySide = wantsSideBySide && !latest.halted;
  const live = useLiveApp(latest, modeKey(latest.item), { staysInline: isSideBySide });
  const { app, input, mode, requestMode } = live;
  const { item } = app;
  const stage = useRef<HTMLDivElement>(null);
  const chosen = useFrameEmulation();
  const emulation = isSideBySide ? { ...chosen, ...ORIGINAL.emulation } : chosen;
  const isChat = emulation.chat && mode !== "fullscreen" && !isSideBySide;
  const fillsPane = mode === "fullscreen" && emulation.size === "desktop";
  const width = fillsPane ? undefined : widthOf(emulation);
  const caption = isSideBySide ? ORIGINAL.name : "";
  const putBack = () => {
    requestMode("inline");
    showApp(app.id);
  };
  return (
    <section className="app-panel" aria-label={`App ${item.key}`} data-shown={isShown} data-step={app.step}>
      <div className="app-toolbar">
        <ToggleButton className="segment" isSelected={isSideBySide} isDisabled={latest.halted} onChange={setSideBySide}>
          <LayoutGrid size={11} aria-hidden /> Side by side
        </ToggleButton>
        {!isSideBySide && <Segments label="Display mode" options={live.modes} value={mode} onChange={requestMode} />}
        <span className="grow" />
        <HostControls isSideBySide={isSideBySide} />
        <IconButton
          icon={SquareDashedMousePointer}
          label="Open the developer tools"
          onPress={() => attempt(openDeveloperTools())}
        />
        <IconButton icon={RotateCw} label={`Reload the app (${MODIFIER} R)`} onPress={() => reloadApp(app)} />
        <IconButton icon={Repeat} label={`Call the tool again (${MODIFIER} Shift R)`} onPress={() => callAgain(app)} />
        <IconButton icon={X} label="Close the app" onPress={() => attempt(closeApp(app.load))} />
      </div>
      <div
        ref={stage}
        className="app-stage"
        data-mode={mode}
        data-side-by-side={isSideBySide}
        style={isSideBySide ? { gridTemplateColumns: columnsOf(chosen) } : undefined}
      >
        <div className="app-scene" style={stageColors(emulation)}>
          <div className="app-thread" style={{ maxWidth: width }}>
            {isChat && (
              <>
                <p className="app-bubble">Use {item.key}.</p>
                <p className="app-call mono truncate">
                  <Wrench size={11} aria-hidden /> <ServerName server={item.server} /> · {item.key}{" "}
                  {input?.arguments.slice(0, 200)}
                </p>
              </>
            )}
            {app.halted && <Halted app={app} />}
            {mode === "pip" && app.frame && <p className="app-call">The app floats over every view.</p>}
            <div className="app-frame" hidden={!app.frame}>
              {mode === "pip" && (
                <header className="row">
                  <code className="grow truncate">{item.key}</code>
                  <IconButton icon={PictureInPicture2} label="Put the app back" onPress={putBack} />
                  <IconButton icon={X} label="Close the floating app" onPress={() => attempt(closeApp(app.load))} />
                </header>
              )}
              {live.frame(mode === "pip" ? { emulation, width: undefined } : { emulation, width, caption })}
            </div>
            {isChat &&
              app.modelInput.messages.map(({ text }, index) => (
                <p key={index} className="app-bubble prose">
                  {text}
                </p>
              ))}
          </div>
        </div>
        <Copies app={app} input={input} areShown={isSideBySide} />
      </div>
      <AppStatusBar app={app} tools={live.toolNames} stage={stage} />
    </section>
  );
}

function Halted({ app }: { app: AppView }) {
  return (
    <Empty
      title={app.step === "resource" ? "The app could not be loaded" : "The app was stopped"}
      action={<Button onPress={() => reloadApp(app)}>Reload the app</Button>}
    >
      The diagnosis says why.
    </Empty>
  );
}
