import { type ReactNode, useRef } from "react";
import { rpc } from "../../../backend";
import { Button } from "../../../components/Button";
import type { CallView } from "../../../generated/api";
import { MODIFIER, useOneAtATime, useShortcut } from "../../../lib/hooks";
import { usePaletteAction } from "../../../state/palette";
import { attempt } from "../../../state/toasts";

type Props = {
  label: string;
  call: CallView | undefined;
  /** Undefined while there is nothing that can be sent. */
  start: (() => Promise<unknown>) | undefined;
  children?: ReactNode;
};

/** Starts a call, and offers to cancel it while it waits. */
export function RunButton({ label, call, start, children }: Props) {
  const isPending = call?.state === "pending";
  const run = useOneAtATime(() => start && !isPending && attempt(start()));
  const row = useRef<HTMLDivElement>(null);
  // The call may write. So the key makes it neither from a chat, where it sends a message, nor out of sight.
  const isMeant = (focused: Element) =>
    !focused.closest("[data-own-keys], [data-own-enter]") && !row.current?.closest('[data-size="covered"]');
  useShortcut("Mod+Enter", run, isMeant);
  usePaletteAction(label, start && !isPending ? run : undefined, "Mod+Enter");
  const cancel = isPending ? () => attempt(rpc("call_cancel", { id: call.id })) : undefined;
  usePaletteAction("Cancel the call", cancel);
  return (
    <div ref={row} className="row">
      <Button variant="primary" className="run" isDisabled={!start || isPending} onPress={run}>
        {label}
      </Button>
      {isPending ? <Button onPress={cancel}>Cancel</Button> : <kbd className="muted">{MODIFIER} Enter</kbd>}
      <span className="grow" />
      {children}
    </div>
  );
}
