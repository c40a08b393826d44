import { useCommand, useServer } from "../../backend";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { Tabs } from "../../components/Tabs";
import type { RecordView, RowDetail } from "../../generated/api";
import { formatBytes, formatClock, formatDuration, plural } from "../../lib/format";
import { serverColor } from "../../lib/theme";
import { selectItem, useSelection } from "../../state/selection";
import { useViewState } from "../../state/viewState";
import { CompressedReply } from "../compress/CompressedRow";
import { DocumentCard } from "../document/DocumentCard";
import { JsonTree } from "../document/JsonTree";
import { TextView } from "../document/TextView";
import { MessageFindings } from "../findings/Marks";
import { STATUS_TONES } from "../timeline/RowView";
import { Steps } from "../timeline/Steps";
import { editAndResend } from "./SendPane";
import "./message.css";

const TABS = [
  { id: "pretty", label: "JSON" },
  { id: "tree", label: "Tree" },
  { id: "raw", label: "Raw bytes" },
] as const;

type Mode = (typeof TABS)[number]["id"];

/** The selected timeline row: each record of the exchange, in the order in which it travelled. */
export function MessagePane() {
  const id = useSelection((selection) => selection.row);
  const { data, error } = useCommand("timeline_row", id === null ? null : { id }, ["timeline"], {
    keepPrevious: true,
    gcTime: 0,
  });
  if (error) return <Empty title="That message is gone">{error.message}</Empty>;
  if (!data)
    return (
      id === null && (
        <Empty title="No message selected">Pick a row of the timeline to read it as JSON or as raw bytes.</Empty>
      )
    );
  return <Message detail={data} />;
}

function Message({ detail: { row, records, omitted, item, resend, group } }: { detail: RowDetail }) {
  const [mode, setMode] = useViewState<Mode>("message-tab", "pretty");
  const range = useSelection((selection) => selection.range);
  const server = useServer(row.server);
  const facts = [
    formatClock(row.time),
    row.duration !== null && formatDuration(row.duration),
    row.bytes > 0 && formatBytes(row.bytes),
  ];
  return (
    <div className="detail message">
      <header className="stack tight">
        <div className="row wrap">
          <h2 className="detail-title">
            {row.method || row.kind} {row.target}
          </h2>
          {range && <Badge>1 of {plural(range.count, "row")}</Badge>}
          <Badge tone={row.status === "ok" ? "ok" : STATUS_TONES[row.status]}>{row.status}</Badge>
        </div>
        <p className="mono muted">
          <span style={{ color: serverColor(row.color) }}>{row.server}</span> · {facts.filter(Boolean).join(" · ")}
        </p>
        {row.status === "probe" && (
          <p className="muted">Merak asked which protocol era the server speaks. A refusal is no error.</p>
        )}
      </header>
      {(resend !== null || (item && server)) && (
        <div className="row">
          {resend !== null && <Button onPress={() => editAndResend(row.server, resend)}>Edit and resend</Button>}
          {item && server && <Button onPress={() => selectItem(item)}>Open the {item.kind}</Button>}
        </div>
      )}
      <Steps group={group} selected={row.id} />
      <MessageFindings id={row.id} />
      <Tabs label="Show the message as" className="message-records" tabs={TABS} value={mode} onChange={setMode}>
        <div className="documents" key={`${row.capture} ${row.seq}`}>
          {records.map((record) => (
            <Record key={record.seq} record={record} mode={mode} after={record.time - row.time} />
          ))}
          {omitted > 0 && <p className="document-card muted">{plural(omitted, "more record")} in the capture.</p>}
        </div>
      </Tabs>
      <CompressedReply method={row.method} records={records} />
    </div>
  );
}

const CHANNELS: Partial<Record<RecordView["channel"], string>> = {
  http: "HTTP head",
  body: "HTTP body",
  sse: "SSE event",
};
const DIRECTIONS = { out: "Sent", in: "Received", local: "Noted" };

function Record({ record, mode, after }: { record: RecordView; mode: Mode; after: number }) {
  const { direction, channel, bytes, masked } = record;
  const json = mode === "raw" ? null : record.frame;
  const facts = [CHANNELS[channel] ?? channel, formatBytes(bytes), after >= 0.05 && `+${formatDuration(after)}`];
  const title = (
    <>
      <b>{DIRECTIONS[direction]}</b> {facts.filter(Boolean).join(" · ")}
      {masked > 0 && <span className="tone-warning"> · {plural(masked, "secret")} masked</span>}
    </>
  );
  return (
    <DocumentCard
      title={title}
      document={json ?? record.raw}
      fileName={`record-${record.seq}.${json ? "json" : "txt"}`}
    >
      {json && mode === "tree" ? (
        <JsonTree document={json} />
      ) : (
        <TextView document={json ?? record.raw} pretty={json !== null} />
      )}
    </DocumentCard>
  );
}
