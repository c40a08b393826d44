import type { ReactNode } from "react";
import { rpc } from "../../../backend";
import { Button } from "../../../components/Button";
import type { CallView } from "../../../generated/api";
import { MODIFIER, useOneAtATime } from "../../../lib/hooks";
import { usePaletteAction, useShortcutAction } from "../../../state/palette";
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
  useShortcutAction(label, "Mod+Enter", start && !isPending ? run : undefined);
  const cancel = isPending ? () => attempt(rpc("call_cancel", { id: call.id })) : undefined;
  usePaletteAction("Cancel the call", cancel);
  return (
    <div className="row">
      <Button variant="primary" className="run" isDisabled={!start || isPending} onPress={run}>
        {label}
      </Button>
      {isPending ? <Button onPress={cancel}>Cancel</Button> : <kbd className="muted">{MODIFIER} Enter</kbd>}
      <span className="grow" />
      {children}
    </div>
  );
}
