import type { ReactNode } from "react";
import { useCommand } from "../../backend";
import { Empty } from "../../components/Empty";
import { FailureCard } from "../../components/Problems";
import { Tabs } from "../../components/Tabs";
import type { CallState, CallView, DocumentRef } from "../../generated/api";
import { formatBytes, formatDuration, plural } from "../../lib/format";
import { useNow } from "../../lib/hooks";
import { useViewState } from "../../state/viewState";
import { CompressedRow } from "../compress/CompressedRow";
import { ResultBreakdown } from "../cost/ResultBreakdown";
import { ResultCost } from "../cost/ResultCost";
import { DocumentCard } from "../document/DocumentCard";
import { TextView } from "../document/TextView";
import { revealRecord } from "../timeline/actions";
import { RerunDiff } from "../watch/RestartNote";
import { BlockView } from "./BlockView";
import { Pending } from "./Pending";
import "./result.css";

const TABS = [
  { id: "result", label: "Result" },
  { id: "raw", label: "Raw" },
  { id: "history", label: "History" },
] as const;

export const STATES: Record<CallState, [words: string, tone: string]> = {
  pending: ["waiting", "muted"],
  ok: ["ok", "tone-ok"],
  toolError: ["tool error", "tone-error"],
  rpcError: ["JSON-RPC error", "tone-error"],
  cancelled: ["cancelled", "tone-warning"],
  failed: ["failed", "tone-error"],
};

type Props = { call: CallView | undefined; hint: string; history?: ReactNode };

/** How a call went and what it returned. `hint` is shown before there is one. */
export function CallResult({ call, hint, history }: Props) {
  const [chosen, setTab] = useViewState<(typeof TABS)[number]["id"]>("result-tab", "result");
  const tabs = TABS.filter(({ id }) => id !== "history" || history);
  const tab = tabs.some(({ id }) => id === chosen) ? chosen : "result";
  return (
    <Tabs
      label="Result"
      className="result"
      tabs={tabs}
      value={tab}
      onChange={setTab}
      aside={call && <Status call={call} />}
    >
      <div className="result-body documents" key={call?.id}>
        {tab === "history" && history}
        {tab === "result" && call && <RerunDiff call={call} />}
        {tab !== "history" && call && <Body call={call} raw={tab === "raw"} />}
        {tab !== "history" && !call && <Empty title="No result yet">{hint}</Empty>}
      </div>
      {call?.reply && tab !== "history" && <ResultBreakdown document={call.reply} />}
      {call?.reply && tab !== "history" && <CompressedRow document={call.reply} />}
    </Tabs>
  );
}

function Status({ call }: { call: CallView }) {
  const now = useNow(call.state === "pending");
  const [words, tone] = STATES[call.state];
  const { request, reply } = call;
  return (
    <button
      type="button"
      className={`result-status mono truncate ${tone}`}
      title={`${call.bytes === null ? "" : `${formatBytes(call.bytes)}. `}Show on the timeline`}
      disabled={!request}
      onClick={() => request && revealRecord(request)}
    >
      <span role="status">{words}</span> · {formatDuration(call.duration ?? Math.max(0, now - call.startedAt))}
      {reply && (
        <span className="result-cost">
          <ResultCost document={reply} />
        </span>
      )}
    </button>
  );
}

function Body({ call, raw }: { call: CallView; raw: boolean }) {
  if (call.state === "pending") return <Pending call={call} />;
  if (call.reply && raw) {
    return (
      <DocumentCard title={`As received · ${formatBytes(call.bytes ?? 0)}`} document={call.reply} fileName="reply.json">
        <TextView document={call.reply} />
      </DocumentCard>
    );
  }
  if (call.state === "cancelled")
    return (
      <Empty title="Cancelled">The server was told. A reply that still comes is marked late on the timeline.</Empty>
    );
  return (
    <>
      {call.failure && <FailureCard failure={call.failure} />}
      {call.reply && <Blocks document={call.reply} />}
      {!call.failure && !call.reply && (
        <Empty title="Sent">No reply is due. Whatever the server says shows on the timeline.</Empty>
      )}
    </>
  );
}

export function Blocks({ document }: { document: DocumentRef }) {
  const { data: result, error } = useCommand("result_view", { document });
  if (error) return <FailureCard failure={error} />;
  if (!result) return <p className="muted result-note">Reading the result…</p>;
  if (result.blocks.length === 0)
    return <Empty title="No content">The reply holds no blocks. Raw shows it as received.</Empty>;
  return (
    <>
      {result.blocks.map((block, index) => (
        <BlockView key={index} block={block} />
      ))}
      {result.omitted > 0 && (
        <p className="muted result-note">{plural(result.omitted, "more block")} in the raw reply.</p>
      )}
    </>
  );
}
