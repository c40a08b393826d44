import { PictureInPicture2, RotateCw, Wrench, X } from "lucide-react";
import { lazy, Suspense, useEffect, useEffectEvent, useState } from "react";
import { rpc, useCommand } from "../../backend";
import { Boundary } from "../../components/Boundary";
import { Button, IconButton } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { Segments } from "../../components/Segments";
import type { AppView } from "../../generated/api";
import { MODIFIER } from "../../lib/hooks";
import { attempt } from "../../state/toasts";
import { useViewState } from "../../state/viewState";
import { closeApp, modeKey, showApp } from "./actions";
import { hostModes, MODES, type Mode, SIZES, styleVariables, useEmulation, useHostTheme } from "./emulation";
import { HostControls } from "./HostControls";
import { Inspection } from "./Inspection";

const Frame = lazy(() => import("./Frame"));

export const reloadApp = ({ id }: AppView) => attempt(rpc("app_reload", { app: id }));
export const callAgain = ({ id }: AppView) => attempt(rpc("app_call_again", { app: id }));

/** An open app in its emulated host. It stays mounted while hidden, since a frame that is moved starts over. */
export function AppPanel({ app: latest, isShown }: { app: AppView; isShown: boolean }) {
  const app = useUntilTornDown(latest);
  const { frame, item } = app;
  const [emulation] = useEmulation();
  const theme = useHostTheme();
  const { mode, modes, requestMode, offerModes } = useDisplayMode(app);
  const [tools, setTools] = useState<string[]>([]);
  const { data: input } = useCommand("app_input", { app: app.id }, [], { version: app.settled, gcTime: 0 });
  const given = useOfApp(app.id, input);
  const isChat = emulation.chat && mode !== "fullscreen";
  const fillsPane = mode === "fullscreen" && emulation.size === "desktop";
  const putBack = () => {
    requestMode("inline");
    showApp(item);
  };
  return (
    <section className="app-panel" aria-label={`App ${item.key}`} data-shown={isShown} data-step={app.step}>
      <div className="app-toolbar">
        <Segments label="Display mode" options={modes} value={mode} onChange={requestMode} />
        <span className="grow" />
        <HostControls />
        <IconButton icon={RotateCw} label={`Reload the app (${MODIFIER} R)`} onPress={() => reloadApp(app)} />
        <IconButton icon={Wrench} label={`Call the tool again (${MODIFIER} Shift R)`} onPress={() => callAgain(app)} />
        <IconButton icon={X} label="Close the app" onPress={() => attempt(closeApp(app.id))} />
      </div>
      <div className="app-stage" data-mode={mode} style={styleVariables(theme)}>
        <div className="app-thread" style={{ maxWidth: fillsPane ? undefined : SIZES[emulation.size].width }}>
          {isChat && (
            <>
              <p className="app-bubble">Use {item.key}.</p>
              <p className="app-call mono truncate">
                <Wrench size={11} aria-hidden /> {item.server} · {item.key} {given?.arguments.slice(0, 200)}
              </p>
            </>
          )}
          {app.halted && <Halted app={app} />}
          {mode === "pip" && frame && <p className="app-call">The app floats over every view.</p>}
          <div className="app-frame" hidden={!frame}>
            {mode === "pip" && (
              <header className="row">
                <code className="grow truncate">{item.key}</code>
                <IconButton icon={PictureInPicture2} label="Put the app back" onPress={putBack} />
                <IconButton icon={X} label="Close the floating app" onPress={() => attempt(closeApp(app.id))} />
              </header>
            )}
            <Boundary key={app.id}>
              <Suspense>
                {frame && given && (
                  <Frame
                    app={app}
                    frame={frame}
                    input={given}
                    mode={mode}
                    requestMode={requestMode}
                    offerModes={offerModes}
                    offerTools={setTools}
                  />
                )}
              </Suspense>
            </Boundary>
          </div>
          {isChat &&
            app.told.messages.map(({ text }, index) => (
              <p key={index} className="app-bubble prose">
                {text}
              </p>
            ))}
        </div>
      </div>
      <Inspection app={app} tools={tools} />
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

/** When a reload or a new call replaces an app, the old one stays until it has torn down. */
function useUntilTornDown(latest: AppView): AppView {
  const [shown, setShown] = useState(latest);
  const isReplaced = latest.id !== shown.id;
  if (!isReplaced && latest !== shown) setShown(latest);
  const moveOn = useEffectEvent(() => setShown(latest));
  useEffect(() => {
    if (isReplaced) attempt(closeApp(shown.id).finally(() => moveOn()));
  }, [isReplaced, shown.id]);
  return shown;
}

/** The last value that came for this app, so that its frame stays while a newer one is fetched. */
function useOfApp<T>(id: number, value: T | undefined): T | undefined {
  const [last, setLast] = useState({ id, value });
  if (value !== undefined && value !== last.value) setLast({ id, value });
  return value ?? (last.id === id ? last.value : undefined);
}

/** The mode in force is one that both the app and the emulated host can do. */
function useDisplayMode({ item }: AppView) {
  const [emulation] = useEmulation();
  const [chosen, choose] = useViewState<Mode | null>(modeKey(item), null);
  const [offer, setOffer] = useState<{ modes: Mode[]; preferred?: Mode }>({ modes: MODES });
  const modes = hostModes(emulation).filter((mode) => offer.modes.includes(mode));
  const mode = [chosen, offer.preferred].find((mode) => mode && modes.includes(mode)) ?? modes[0] ?? "inline";
  const requestMode = (wanted: Mode) => {
    if (!modes.includes(wanted)) return mode;
    choose(wanted);
    return wanted;
  };
  return { mode, modes, requestMode, offerModes: (modes: Mode[], preferred?: Mode) => setOffer({ modes, preferred }) };
}
