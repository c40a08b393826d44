import { getCurrentWebview } from "@tauri-apps/api/webview";
import { useEffect, useEffectEvent, useState } from "react";

/** Hears of files that are dropped on the window, and says whether some hover over it. */
export function useDroppedFiles(onDrop: (paths: string[]) => void): boolean {
  const [isHovering, setHovering] = useState(false);
  const drop = useEffectEvent(onDrop);
  useEffect(() => {
    // A browser keeps the paths of dropped files to itself.
    if (import.meta.env.DEV) return;
    const listening = getCurrentWebview().onDragDropEvent(({ payload }) => {
      if (payload.type === "over") return;
      setHovering(payload.type === "enter" && payload.paths.length > 0);
      if (payload.type === "drop" && payload.paths.length > 0) drop(payload.paths);
    });
    return () => void listening.then((stop) => stop());
  }, []);
  return isHovering;
}
