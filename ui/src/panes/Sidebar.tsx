import { Command } from "lucide-react";
import { Boundaries } from "../components/Boundary";
import { IconButton } from "../components/Button";
import { CaptureList } from "../features/captures/CaptureList";
import { ItemList } from "../features/catalog/ItemList";
import { ServerList } from "../features/servers/ServerList";
import { MODIFIER } from "../lib/hooks";
import { openPalette } from "../state/palette";
import { MaximiseButton } from "../widgets/Pane";

export function Sidebar() {
  return (
    <>
      <header className="brand row">
        <svg width="13" height="13" viewBox="0 0 20 20" aria-hidden="true">
          <path d="M10 0c1 7 3 9 10 10-7 1-9 3-10 10-1-7-3-9-10-10 7-1 9-3 10-10Z" />
        </svg>
        <h1 className="grow">Merak</h1>
        <IconButton icon={Command} label={`Commands (${MODIFIER} P)`} onPress={openPalette} />
        <MaximiseButton />
      </header>
      <Boundaries>
        <ServerList />
        <ItemList />
        <CaptureList />
      </Boundaries>
    </>
  );
}
