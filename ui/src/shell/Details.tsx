import { Boundary } from "../components/Boundary";
import { Tabs } from "../components/Tabs";
import { KINDS } from "../features/catalog/items";
import { ItemPane } from "../features/item/ItemPane";
import { MessagePane } from "../features/message/MessagePane";
import { SendPane } from "../features/message/SendPane";
import { ServerPane } from "../features/servers/ServerPane";
import { useSelection } from "../state/selection";
import { MaximiseButton } from "./Pane";

const PANES = { item: ItemPane, message: MessagePane, server: ServerPane, send: SendPane };

/** The right pane: each part of the selection in full. */
export function Details() {
  const detail = useSelection((selection) => selection.detail);
  const kind = useSelection((selection) => selection.item?.kind ?? "tool");
  const tabs = [
    { id: "item", label: KINDS[kind].one },
    { id: "message", label: "Message" },
    { id: "server", label: "Server" },
    { id: "send", label: "Send" },
  ] as const;
  const Content = PANES[detail];
  return (
    <Tabs
      label="Details"
      className="pane-tabs"
      tabs={tabs}
      value={detail}
      onChange={(detail) => useSelection.setState({ detail })}
      aside={<MaximiseButton />}
    >
      <Boundary key={detail}>
        <Content />
      </Boundary>
    </Tabs>
  );
}
