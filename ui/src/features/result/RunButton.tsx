import type { ReactNode } from "react";
import { rpc } from "../../backend";
import { Button } from "../../components/Button";
import type { CallView } from "../../generated/api";
import { MODIFIER, useShortcut } from "../../lib/hooks";
import { attempt } from "../../state/toasts";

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
  const run = () => start && !isPending && attempt(start());
  useShortcut("Mod+Enter", run);
  return (
    <div className="row">
      <Button variant="primary" isDisabled={!start || isPending} onPress={run}>
        {label}
      </Button>
      {isPending ? (
        <Button onPress={() => attempt(rpc("call_cancel", { id: call.id }))}>Cancel</Button>
      ) : (
        <kbd className="muted">{MODIFIER} Enter</kbd>
      )}
      <span className="grow" />
      {children}
    </div>
  );
}
