import clsx from "clsx";
import type { ServerView } from "../generated/api";
import { serverColor } from "../lib/theme";

export function ServerDot({ server: { state, color } }: { server: ServerView }) {
  const colors = {
    idle: "var(--muted)",
    failed: "var(--error)",
    connecting: serverColor(color),
    connected: serverColor(color),
  };
  return (
    <span
      className={clsx("dot", state !== "connected" && "hollow")}
      style={{ color: colors[state] }}
      role="img"
      aria-label={state}
    />
  );
}
