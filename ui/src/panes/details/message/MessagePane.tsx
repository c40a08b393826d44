import { useCommand, useServer } from "../../../backend";
import { Badge } from "../../../components/Badge";
import { Button } from "../../../components/Button";
import { Empty } from "../../../components/Empty";
import { Tabs } from "../../../components/Tabs";
import { StepPane } from "../../../features/chat/StepPane";
import { CompressedReply } from "../../../features/compress/CompressedRow";
import { MessageFindings } from "../../../features/findings/Summaries";
import { STATUS_TONES } from "../../../features/timeline/RowView";
import { Steps } from "../../../features/timeline/Steps";
import type { RecordView, RowDetail } from "../../../generated/api";
import { formatBytes, formatClock, formatDuration, plural } from "../../../lib/format";
import { serverColor } from "../../../lib/theme";
import { editAndResend } from "../../../state/frames";
import { selectItem, useSelection } from "../../../state/selection";
import { useComparedRow } from "../../../state/timeline";
import { useViewState } from "../../../state/viewState";
import { DiffView } from "../../../widgets/changes/DiffView";
import { DocumentCard } from "../../../widgets/document/DocumentCard";
import { JsonTree } from "../../../widgets/document/JsonTree";
import { Stderr } from "../../../widgets/document/Stderr";
import { TextView } from "../../../widgets/document/TextView";
import "./message.css";

const TABS = [
  { id: "pretty", label: "JSON" },
  { id: "tree", label: "Tree" },
  { id: "raw", label: "Raw bytes" },
] as const;

type Mode = (typeof TABS)[number]["id"];

/** The selected timeline row: its reply, its stderr and its own message, and then the other records as they travelled. */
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
  if (data.row.kind !== "model") return <Message detail={data} />;
  return (
    <StepPane row={data.row}>
      <Steps group={data.group} selected={data.row.id} />
    </StepPane>
  );
}

function Message({ detail }: { detail: RowDetail }) {
  const { row, records, omitted, item, resend, group, stderr } = detail;
  const reply = records.find(({ seq }) => seq === detail.reply);
  const message = records.find(({ seq }) => seq === detail.message);
  const others = records.filter((record) => record !== reply && record !== message);
  const [mode, setMode] = useViewState<Mode>("message-tab", "pretty");
  const range = useSelection((selection) => selection.range);
  const server = useServer(row.server);
  const isBlock = row.kind === "stderr" && stderr !== null && mode !== "raw";
  const show = (record: RecordView | undefined) =>
    record && <Record key={record.seq} record={record} mode={mode} after={record.time - row.time} />;
  const facts = [
    row.origin && `from ${row.origin}`,
    formatClock(row.time),
    row.duration !== null && formatDuration(row.duration),
    row.bytes > 0 && formatBytes(row.bytes),
  ];
  return (
    <div className="detail message" data-row={row.id}>
      <header className="stack tight">
        <div className="row wrap">
          <h2 className="detail-title">
            {row.method || row.kind} {row.target}
          </h2>
          {range && <Badge>1 of {plural(range.count, "row")}</Badge>}
          <Badge tone={row.status === "ok" ? "ok" : STATUS_TONES[row.status]}>{row.status}</Badge>
        </div>
        <p className="mono muted">
          <span style={{ color: serverColor(row.color) }}>{row.serverName}</span> · {facts.filter(Boolean).join(" · ")}
        </p>
        {row.status === "probe" && (
          <p className="muted">Merak tried this to find out how the server is reached. A refusal is no error.</p>
        )}
      </header>
      {(resend !== null || (item && server)) && (
        <div className="row">
          {resend !== null && <Button onPress={() => editAndResend(row.server, resend)}>Edit and resend</Button>}
          {item && server && <Button onPress={() => selectItem(item)}>Open the {item.kind}</Button>}
        </div>
      )}
      <Steps group={group} selected={row.id} />
      <Tabs label="Show the message as" className="message-records" tabs={TABS} value={mode} onChange={setMode}>
        <div className="documents" key={`${row.capture} ${row.seq}`}>
          <Comparison id={row.id} reply={reply} />
          {show(reply)}
          {stderr !== null && (
            <Stderr title={row.kind === "stderr" ? "The whole block" : "Stderr meanwhile"} text={stderr} />
          )}
          {show(message)}
          {!isBlock && others.map(show)}
          {omitted > 0 && <p className="document-card muted">{plural(omitted, "more record")} in the capture.</p>}
        </div>
      </Tabs>
      <MessageFindings id={row.id} />
      <CompressedReply method={row.method} records={records} />
    </div>
  );
}

/** How the reply differs from that of the row which was marked for comparing. */
function Comparison({ id, reply }: { id: number; reply: RecordView | undefined }) {
  const [marked, setMarked] = useComparedRow();
  if (!marked) return null;
  return (
    <div className="message-comparison">
      <div className="row muted">
        <span className="grow truncate">
          {marked.id === id ? "Pick the row to compare this with." : `Compared with ${marked.title}`}
        </span>
        <Button variant="quiet" onPress={() => setMarked(null)}>
          Stop comparing
        </Button>
      </div>
      {marked.id !== id && (
        <DiffView old={marked} next={{ reply: reply?.frame ?? null }} title="That reply → this one" />
      )}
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
