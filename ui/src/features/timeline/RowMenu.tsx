import { rpc, useCommand, useServer } from "../../backend";
import { MenuAt, type Point } from "../../components/Menu";
import type { RowLine } from "../../generated/api";
import { editAndResend, sendAgain } from "../../state/frames";
import { saveRows } from "../../state/savedCalls";
import { useSelection } from "../../state/selection";
import { isReachable } from "../../state/servers";
import { changeFilter, openShareDialog, useComparedRow } from "../../state/timeline";
import { attempt, copyCommand, copyText, showToast } from "../../state/toasts";
import { readForClipboard } from "../../widgets/document/DocumentCard";

type Props = { row: RowLine; filter: string; point: Point; onClose: () => void };

/** What can be done with one row. */
export function RowMenu({ row, filter, point, onClose }: Props) {
  const { id, server, serverName, method, target, origin, place } = row;
  const { data: detail } = useCommand("timeline_row", { id }, [], { version: "menu", gcTime: 0 });
  const owner = useServer(server);
  const [, setCompared] = useComparedRow();
  if (!detail) return null;

  const { records, resend, item, stderr } = detail;
  const [message, reply] = [detail.message, detail.reply].map((wanted) => {
    const record = records.find(({ seq }) => seq === wanted);
    return record?.frame ?? record?.raw;
  });
  const copying = (label: string, text: () => string | Promise<string>) => ({
    label,
    run: () => attempt(copyText(text())),
  });
  const narrowing = (term: string) => ({
    label: `Filter by ${term}`,
    run: () => changeFilter(`${filter} ${term}`.trim()),
  });
  const isCall = item !== null && resend !== null;
  const canSend = resend !== null && owner !== undefined && isReachable(owner);
  const save = () => saveRows(rangeAround(id) ?? { filter, offset: place, count: 1, firstId: id, lastId: id });
  const compare = () => {
    if (reply) setCompared({ id, title: `${method} ${target}`.trim(), reply });
    showToast({ severity: "info", message: "Now pick the row to compare it with." });
  };
  const actions = [
    !!message &&
      copying(row.kind === "request" ? "Copy the request" : "Copy the message", () => readForClipboard(message)),
    !!reply && copying("Copy the reply", () => readForClipboard(reply)),
    stderr !== null && copying("Copy the stderr", () => stderr),
    !message && !reply && stderr === null && copying("Copy", () => `${method} ${row.label} ${row.outcome}`.trim()),
    isCall && { label: "Copy as a command", run: () => attempt(copyCommand(rpc("row_command", { id }))) },
    canSend && { label: "Send again", run: () => attempt(sendAgain(server, resend)) },
    canSend && { label: "Edit and resend", run: () => editAndResend(server, resend) },
    isCall && !!reply && { label: rangeAround(id) ? "Save as tests" : "Save as a test", run: () => attempt(save()) },
    !!reply && { label: "Compare with another…", run: compare },
    { label: "Share…", run: openShareDialog },
    ...[
      termOf("name", target),
      row.kind === "stderr" ? "is:stderr" : termOf("method", method),
      termOf("server", serverName),
      origin && `from:${origin.split(" ")[0]}`,
    ].map((term) => !!term && !filter.includes(term) && narrowing(term)),
  ];
  return <MenuAt label="Actions for the row" {...{ point, actions, onClose }} />;
}

/** The selected rows, if this is one of them. */
export function rangeAround(id: number) {
  const { range } = useSelection.getState();
  return range && id >= range.firstId && id <= range.lastId ? range : null;
}

/** The filter has no way to write a quote within a quote, and matches a part as well as the whole. */
function termOf(field: string, value: string): string | null {
  const part = value.split('"')[0]?.slice(0, 200);
  return part ? `${field}:${/[\s,]|^\/\//.test(part) ? `"${part}"` : part}` : null;
}
