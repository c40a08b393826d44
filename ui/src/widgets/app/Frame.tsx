import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { useCatalog, useServer } from "../../backend";
import type { AppFrame, AppInput, AppStep, ItemKind, ItemRef } from "../../generated/api";
import { useLastDefined, useSize } from "../../lib/hooks";
import { ConsentBar, useConsent } from "./ConsentBar";
import { type Box, type FrameEmulation, hostContext, lookOf, type Mode, maxHeight } from "./emulation";
import { FIRST_HEIGHT, HeightFollower } from "./resize";
import { type FrameHandlers, frameAttributes, Session } from "./Session";
import { sessions } from "./sessions";
import "./app-frame.css";

const FRAME_TIMEOUT_MS = 10_000;
const RESIZE_PAUSE_MS = 400;

export type FrameProps = Omit<FrameHandlers, "resize" | "ask"> & {
  item: ItemRef;
  load: number;
  step: AppStep;
  frame: AppFrame;
  input: AppInput;
  mode: Mode;
  emulation: FrameEmulation;
  /** In CSS pixels. Where there is less room, the frame is drawn smaller. Without one, it takes the room. */
  width: number | undefined;
  /** Stands above the frame, before its size. */
  caption?: string;
};

/** One loading of an app: its sandboxed frame and its bridge. */
export default function Frame(props: FrameProps) {
  const { item, load, step, frame, input, mode, emulation, width, caption } = props;
  const element = useRef<HTMLIFrameElement>(null);
  const viewport = useRef<HTMLDivElement>(null);
  const room = useSize(viewport);
  const { asking, ask, isArmed } = useConsent();
  const [wantedHeights, resize] = useHeights(load, mode, maxHeight(emulation, mode));
  // While its question stands, an app can move it neither by its height nor by its mode.
  const heights = useLastDefined(asking ? undefined : wantedHeights) ?? wantedHeights;
  const requestMode = asking ? () => mode : props.requestMode;
  const context = () => [hostContext(emulation, mode, boxOf(element.current)), lookOf(emulation, mode)] as const;
  const tellContext = useEffectEvent(() => sessions.get(load)?.setContext(...context()));
  const now = useEffectEvent(() => ({ ...props, resize, requestMode }));

  const start = useEffectEvent((iframe: HTMLIFrameElement) => {
    const frameHandlers: FrameHandlers = {
      resize: (height) => now().resize(height),
      requestMode: (wanted) => now().requestMode(wanted),
      setSupportedModes: (...modes) => now().setSupportedModes(...modes),
      setToolNames: props.setToolNames,
      ask,
      reload: () => now().reload(),
      close: () => now().close(),
    };
    return new Session(iframe, { load, frame, input, emulation }, ...context(), frameHandlers);
  });
  useLayoutEffect(() => {
    if (!element.current) return;
    const session = start(element.current);
    sessions.set(load, session);
    const observer = new ResizeObserver(() => tellContext());
    observer.observe(element.current);
    return () => {
      observer.disconnect();
      sessions.delete(load);
      void session.bridge.close();
    };
  }, [load]);
  // The bridge sends only what differs.
  useEffect(() => {
    tellContext();
  });
  useEffect(() => {
    if (input.outcome) sessions.get(load)?.settle(input.outcome);
  }, [load, input.outcome]);
  useEffect(() => {
    if (step !== "frame") return;
    const timer = setTimeout(() => sessions.get(load)?.transport.report("no-frame", {}), FRAME_TIMEOUT_MS);
    return () => clearTimeout(timer);
  }, [load, step]);
  useAnnouncement(props, "tools", ["tool"]);
  useAnnouncement(props, "resources", ["resource", "template"]);
  useAnnouncement(props, "prompts", ["prompt"]);

  const scale = width && room.width > 0 ? Math.min(1, room.width / width) : 1;
  const height = mode === "fullscreen" ? undefined : Math.min(heights[mode], maxHeight(emulation, mode));
  const size = `${Math.round(width ?? room.width)} px${scale < 1 ? `, shown at ${Math.floor(scale * 100)}%` : ""}`;
  return (
    <>
      {caption !== undefined && <p className="app-caption truncate">{caption ? `${caption} · ${size}` : size}</p>}
      <div
        ref={viewport}
        className="app-viewport"
        data-border={JSON.parse(frame.meta).prefersBorder !== false}
        style={{ height: height === undefined ? undefined : height * scale }}
      >
        <iframe
          ref={element}
          title={`App of ${item.key}`}
          {...frameAttributes(frame)}
          style={{
            width: width ?? "100%",
            height: height ?? `${100 / scale}%`,
            transform: scale < 1 ? `scale(${scale})` : undefined,
            colorScheme: emulation.theme,
          }}
        />
      </div>
      {asking && <ConsentBar asking={asking} isArmed={isArmed} />}
    </>
  );
}

const boxOf = (element: HTMLElement | null): Box => ({
  width: element?.clientWidth ?? 0,
  height: element?.clientHeight ?? 0,
});

/** Each mode has a height of its own, so leaving one brings back the size from before. */
function useHeights(load: number, mode: Mode, limit: number) {
  const [heights, setHeights] = useState({ inline: FIRST_HEIGHT, pip: FIRST_HEIGHT });
  const [sizer] = useState(() => new HeightFollower());
  const last = useRef({ time: 0, heights });
  const resize = (wanted: number) => {
    if (mode === "fullscreen") return;
    const [wasLooping, before] = [sizer.isLooping, last.current];
    if (performance.now() - before.time > RESIZE_PAUSE_MS && wanted <= before.heights[mode]) sizer.rest();
    const height = sizer.next(wanted, before.heights[mode], limit);
    if (sizer.isLooping && !wasLooping) sessions.get(load)?.transport.report("resize-loop", { wanted, height });
    last.current = { time: performance.now(), heights: { ...before.heights, [mode]: height } };
    setHeights(last.current.heights);
  };
  return [heights, resize] as const;
}

/** Tells the app when one of its server's lists has changed. */
function useAnnouncement({ load, item }: FrameProps, list: Parameters<Session["announce"]>[0], kinds: ItemKind[]) {
  const { data } = useCatalog(useServer(item.server));
  const listed = data && !data.loading && JSON.stringify(data.items.filter(({ kind }) => kinds.includes(kind)));
  const known = useRef(listed);
  useEffect(() => {
    if (listed && known.current && listed !== known.current) sessions.get(load)?.announce(list);
    known.current = listed || known.current;
  }, [load, list, listed]);
}
