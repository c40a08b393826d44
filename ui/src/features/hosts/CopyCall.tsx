import { SquareTerminal } from "lucide-react";
import { rpc, useServer } from "../../backend";
import { IconButton } from "../../components/Button";
import { Menu } from "../../components/Menu";
import type { CallExtras, CallForm, ItemRef } from "../../generated/api";
import { usePaletteAction } from "../../state/palette";
import { attempt, copyCommand } from "../../state/toasts";

const LABEL = "Copy as a command";

type Props = { item: ItemRef; json: string | undefined; extras: CallExtras | undefined };

/** Copies the call that the form would make, for a terminal. */
export function CopyCall({ item, json, extras }: Props) {
  const speaksHttp = useServer(item.server)?.handshake?.transport === "http";
  const copy = async (form: CallForm) => {
    if (json === undefined || !extras) return;
    await copyCommand(rpc("call_text", { item, arguments: json, extras, form }));
  };
  const asCommand = { label: "Copy as a merak command", run: () => attempt(copy("merak")) };
  const asCurl = { label: "Copy as curl (sh)", run: () => attempt(copy("curl")) };
  usePaletteAction(asCommand.label, asCommand.run);
  usePaletteAction(asCurl.label, speaksHttp ? asCurl.run : undefined);
  return (
    <Menu label={LABEL} actions={[asCommand, speaksHttp && asCurl]}>
      <IconButton icon={SquareTerminal} label={LABEL} isDisabled={json === undefined || !extras} />
    </Menu>
  );
}
