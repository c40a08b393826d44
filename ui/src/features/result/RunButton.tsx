import type { ReactNode } from "react";
import { rpc } from "../../backend";
import { Button } from "../../components/Button";
import type { CallView } from "../../generated/api";
import { MODIFIER } from "../../lib/hooks";
import { attempt } from "../../state/toasts";
import { useAction, useOffer } from "../palette/registry";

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
  useAction(label, "Mod+Enter", start && !isPending ? run : undefined);
  const cancel = isPending ? () => attempt(rpc("call_cancel", { id: call.id })) : undefined;
  useOffer("Cancel the call", cancel);
  return (
    <div className="row">
      <Button variant="primary" isDisabled={!start || isPending} onPress={run}>
        {label}
      </Button>
      {isPending ? <Button onPress={cancel}>Cancel</Button> : <kbd className="muted">{MODIFIER} Enter</kbd>}
      <span className="grow" />
      {children}
    </div>
  );
}
