import { Boundary } from "../../components/Boundary";
import { deferred } from "../../components/deferred";
import { Tabs } from "../../components/Tabs";
import { KINDS } from "../../state/items";
import { useSelection } from "../../state/selection";
import { MaximiseButton } from "../../widgets/Pane";
import { NothingSelected } from "./item/NothingSelected";

const CasePane = deferred(() => import("../../features/evals/CasePane"), "CasePane");
const ItemPane = deferred(() => import("./item/ItemPane"), "ItemPane", NothingSelected);
const MessagePane = deferred(() => import("./message/MessagePane"), "MessagePane");
const SendPane = deferred(() => import("./message/SendPane"), "SendPane");
const ServerPane = deferred(() => import("./server/ServerPane"), "ServerPane");

const PANES = { item: ItemPane, message: MessagePane, server: ServerPane, send: SendPane };

/** The right pane: each part of the selection in full. */
export function Details() {
  const detail = useSelection((selection) => selection.detail);
  const kind = useSelection((selection) => selection.item?.kind ?? "tool");
  const isCase = useSelection((selection) => selection.evalCase !== null);
  const subject = useSelection(({ server, item, evalCase, row }) => JSON.stringify([server, item, evalCase, row]));
  const tabs = [
    { id: "item", label: isCase ? "Case" : KINDS[kind].one },
    { id: "message", label: "Message" },
    { id: "server", label: "Server" },
    { id: "send", label: "Send" },
  ] as const;
  const Content = isCase && detail === "item" ? CasePane : PANES[detail];
  return (
    <Tabs
      label="Details"
      className="pane-tabs"
      tabs={tabs}
      value={detail}
      onChange={(detail) => useSelection.setState({ detail })}
      aside={<MaximiseButton />}
    >
      <Boundary key={detail} subject={subject}>
        <Content />
      </Boundary>
    </Tabs>
  );
}
