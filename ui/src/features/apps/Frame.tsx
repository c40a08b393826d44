import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { useCatalog, useServer } from "../../backend";
import type { AppFrame, AppInput, AppView, ItemKind } from "../../generated/api";
import { attempt } from "../../state/toasts";
import { closeApp, sessions } from "./actions";
import { ConsentBar, useConsent } from "./ConsentBar";
import { type Box, hostContext, type Mode, maxHeight, useEmulation, useHostTheme } from "./emulation";
import { Sizer } from "./resize";
import { Session, type Surroundings } from "./Session";

const FIRST_HEIGHT = 240;
const FRAME_PATIENCE_MS = 10_000;
const RESIZE_PAUSE_MS = 400;

type Props = Pick<Surroundings, "offerModes" | "requestMode" | "offerTools"> & {
  app: AppView;
  frame: AppFrame;
  input: AppInput;
  mode: Mode;
};

/** One loading of an app: its sandboxed frame and its bridge. */
export default function Frame({ app, frame, input, mode, ...handlers }: Props) {
  const element = useRef<HTMLIFrameElement>(null);
  const [emulation] = useEmulation();
  const theme = useHostTheme();
  const [asking, ask] = useConsent();
  const [heights, resize] = useHeights(app.id, mode);
  const context = () => hostContext(emulation, theme, mode, boxOf(element.current));
  const tellContext = useEffectEvent(() => sessions.get(app.id)?.setContext(context()));
  const now = useEffectEvent(() => ({ ...handlers, resize }));

  const start = useEffectEvent((iframe: HTMLIFrameElement) => {
    const around: Surroundings = {
      resize: (height) => now().resize(height),
      requestMode: (wanted) => now().requestMode(wanted),
      offerModes: (...offer) => now().offerModes(...offer),
      offerTools: handlers.offerTools,
      ask,
      close: () => attempt(closeApp(app.id)),
    };
    return new Session(iframe, { app: app.id, frame, input, emulation }, context(), around);
  });
  useLayoutEffect(() => {
    if (!element.current) return;
    const session = start(element.current);
    sessions.set(app.id, session);
    const observer = new ResizeObserver(() => tellContext());
    observer.observe(element.current);
    return () => {
      observer.disconnect();
      sessions.delete(app.id);
      void session.bridge.close();
    };
  }, [app.id]);
  // The bridge sends only what differs.
  useEffect(() => tellContext());
  useEffect(() => {
    if (input.outcome) sessions.get(app.id)?.settle(input.outcome);
  }, [app.id, input.outcome]);
  useEffect(() => {
    if (app.step !== "frame") return;
    const timer = setTimeout(() => sessions.get(app.id)?.transport.report("no-frame", {}), FRAME_PATIENCE_MS);
    return () => clearTimeout(timer);
  }, [app.id, app.step]);
  useAnnouncement(app, "tools", ["tool"]);
  useAnnouncement(app, "resources", ["resource", "template"]);
  useAnnouncement(app, "prompts", ["prompt"]);

  return (
    <>
      <iframe
        ref={element}
        title={`App of ${app.item.key}`}
        sandbox="allow-scripts allow-same-origin allow-forms"
        allow={JSON.parse(frame.granted).permissions.clipboardWrite ? "clipboard-write" : ""}
        data-border={JSON.parse(frame.meta).prefersBorder !== false}
        style={{ height: mode === "fullscreen" ? "100%" : heights[mode], colorScheme: theme }}
      />
      {asking && <ConsentBar asking={asking} />}
    </>
  );
}

const boxOf = (element: HTMLElement | null): Box => ({
  width: element?.clientWidth ?? 0,
  height: element?.clientHeight ?? 0,
});

/** Each mode has a height of its own, so leaving one brings back the size from before. */
function useHeights(app: number, mode: Mode) {
  const [heights, setHeights] = useState({ inline: FIRST_HEIGHT, pip: FIRST_HEIGHT });
  const [sizer] = useState(() => new Sizer());
  const last = useRef({ time: 0, heights });
  const resize = (wanted: number) => {
    if (mode === "fullscreen") return;
    const [wasLooping, before] = [sizer.isLooping, last.current];
    if (performance.now() - before.time > RESIZE_PAUSE_MS && wanted <= before.heights[mode]) sizer.rest();
    const height = sizer.next(wanted, before.heights[mode], maxHeight(mode));
    if (sizer.isLooping && !wasLooping) sessions.get(app)?.transport.report("resize-loop", { wanted, height });
    last.current = { time: performance.now(), heights: { ...before.heights, [mode]: height } };
    setHeights(last.current.heights);
  };
  return [heights, resize] as const;
}

/** Tells the app when one of its server's lists has changed. */
function useAnnouncement({ id, item }: AppView, list: Parameters<Session["announce"]>[0], kinds: ItemKind[]) {
  const { data } = useCatalog(useServer(item.server));
  const listed = data && !data.loading && JSON.stringify(data.items.filter(({ kind }) => kinds.includes(kind)));
  const known = useRef(listed);
  useEffect(() => {
    if (listed && known.current && listed !== known.current) sessions.get(id)?.announce(list);
    known.current = listed || known.current;
  }, [id, list, listed]);
}
