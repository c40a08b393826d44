import { useLayoutEffect, useRef } from "react";
import { useCommand } from "../../backend";
import type { AppView, ConsoleLevel } from "../../generated/api";

const TONES: Record<ConsoleLevel, string> = { debug: "muted", info: "", warning: "tone-warning", error: "tone-error" };
const NEAR_THE_END = 24;

/** The latest lines of the app's console. It follows them, unless the user has scrolled up. */
export function AppConsole({ app }: { app: AppView }) {
  const options = { version: app.console.lines, keepPrevious: true, gcTime: 0 };
  const { data: lines } = useCommand("app_console", { load: app.load }, [], options);
  const element = useRef<HTMLDivElement>(null);
  const isFollowing = useRef(true);
  useLayoutEffect(() => {
    if (lines && isFollowing.current) element.current?.scrollTo(0, element.current.scrollHeight);
  }, [lines]);
  return (
    <div
      ref={element}
      className="app-console"
      role="log"
      aria-label="Console"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and WebKit gives no such box the focus by itself
      tabIndex={0}
      onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) => {
        isFollowing.current = scrollTop + clientHeight >= scrollHeight - NEAR_THE_END;
      }}
    >
      {lines?.length === 0 && (
        <p className="muted">The app has logged nothing. To inspect an element, right-click it.</p>
      )}
      {lines?.map(({ level, text, copy, count }, index) => (
        <div key={index} className={TONES[level]}>
          <pre className="grow">{text}</pre>
          {copy && <span className="muted">{copy}</span>}
          {count > 1 && <span className="muted">× {count}</span>}
        </div>
      ))}
    </div>
  );
}
