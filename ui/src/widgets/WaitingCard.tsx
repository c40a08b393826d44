import clsx from "clsx";
import { type ComponentProps, useRef } from "react";
import { useShortcut } from "../lib/hooks";

/** Something that waits for the user over the middle pane. In it, Mod+Enter presses its own main button. */
export function WaitingCard({ className, ...props }: ComponentProps<"section">) {
  const card = useRef<HTMLElement>(null);
  useShortcut("Mod+Enter", () => {
    if (!card.current?.contains(document.activeElement)) return;
    const main = card.current.querySelector<HTMLElement>(":scope > footer > .primary:enabled");
    if (!main) return;
    // The focused field goes with its question, and the next key is still meant for the card.
    card.current.focus();
    main.click();
  });
  return <section ref={card} className={clsx("question", className)} tabIndex={-1} data-own-keys {...props} />;
}
