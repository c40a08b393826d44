import { lazy, Suspense, useEffect, useEffectEvent, useState } from "react";
import { rpc, useCommand } from "../../backend";
import { Boundary } from "../../components/Boundary";
import type { AppView } from "../../generated/api";
import { attempt } from "../../state/toasts";
import { useViewState } from "../../state/viewState";
import { hostModes, MODES, type Mode, useEmulation } from "./emulation";
import type { FrameProps } from "./Frame";
import { closeApp } from "./sessions";

const Frame = lazy(() => import("./Frame"));

export const reloadApp = ({ load }: AppView) => attempt(rpc("app_reload", { load }));

/** Where a frame stands decides these. */
export type Placement = Pick<FrameProps, "emulation" | "width" | "caption">;

/**
 * An open app, and what it has asked for. `frame` gives its frame, to be put in a place where it stays. `modeKey` keeps
 * its mode.
 */
export function useLiveApp(latest: AppView, modeKey: string, { staysInline = false } = {}) {
  const app = useUntilTornDown(latest);
  const { mode, modes, requestMode, setSupportedModes } = useDisplayMode(modeKey, staysInline);
  const [toolNames, setToolNames] = useState<string[]>([]);
  const { data } = useCommand("app_input", { load: app.load }, [], { version: app.settled, gcTime: 0 });
  const input = useOfApp(app.load, data);
  const { item, load, step } = app;
  const own = { item, load, step, mode, requestMode, setSupportedModes, setToolNames };
  const actions = { reload: () => reloadApp(latest), close: () => attempt(closeApp(load)) };
  const frame = (placement: Placement) =>
    app.frame && input && <LazyFrame key={load} {...own} {...actions} {...placement} frame={app.frame} input={input} />;
  return { app, frame, input, toolNames, mode, modes, requestMode };
}

export function LazyFrame(props: FrameProps) {
  return (
    <Boundary>
      <Suspense>
        <Frame {...props} />
      </Suspense>
    </Boundary>
  );
}

/** When a reload or a new call replaces an app, the old one stays until it has torn down. */
function useUntilTornDown(latest: AppView): AppView {
  const [shown, setShown] = useState(latest);
  const isReplaced = latest.load !== shown.load;
  if (!isReplaced && latest !== shown) setShown(latest);
  const moveOn = useEffectEvent(() => setShown(latest));
  useEffect(() => {
    if (isReplaced) attempt(closeApp(shown.load).finally(() => moveOn()));
  }, [isReplaced, shown.load]);
  return shown;
}

/** The last value that came for this app, so that its frame stays while a newer one is fetched. */
function useOfApp<T>(id: number, value: T | undefined): T | undefined {
  const [last, setLast] = useState({ id, value });
  if (value !== undefined && value !== last.value) setLast({ id, value });
  return value ?? (last.id === id ? last.value : undefined);
}

/** The mode in force is one that both the app and the emulated host can do. */
function useDisplayMode(modeKey: string, staysInline: boolean) {
  const [emulation] = useEmulation();
  const [chosen, choose] = useViewState<Mode | null>(modeKey, null);
  const [supported, setSupported] = useState<{ modes: Mode[]; preferred?: Mode }>({ modes: MODES });
  const offered = hostModes(emulation).filter((mode) => supported.modes.includes(mode));
  const modes: Mode[] = staysInline ? ["inline"] : offered;
  const mode = [chosen, supported.preferred].find((mode) => mode && modes.includes(mode)) ?? modes[0] ?? "inline";
  useFloatingAlone(mode === "pip", () => choose("inline"));
  const requestMode = (wanted: Mode) => {
    if (!modes.includes(wanted)) return mode;
    choose(wanted);
    return wanted;
  };
  return {
    mode,
    modes,
    requestMode,
    setSupportedModes: (modes: Mode[], preferred?: Mode) => setSupported({ modes, preferred }),
  };
}

let putBackFloatingApp: (() => void) | undefined;

/** One app floats at a time. The next one sends it back to its place. */
function useFloatingAlone(isFloating: boolean, putBack: () => void) {
  const putThisBack = useEffectEvent(putBack);
  useEffect(() => {
    if (!isFloating) return;
    const own = () => putThisBack();
    putBackFloatingApp?.();
    putBackFloatingApp = own;
    return () => {
      if (putBackFloatingApp === own) putBackFloatingApp = undefined;
    };
  }, [isFloating]);
}
