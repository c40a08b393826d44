import { type ReactNode, useState } from "react";
import { useCommand } from "../../../backend";
import { Empty } from "../../../components/Empty";
import { FailureCard } from "../../../components/Problems";
import { Tabs } from "../../../components/Tabs";
import { CompressedRow } from "../../../features/compress/CompressedRow";
import { RepeatDiff } from "../../../features/restart-on-save/RestartNote";
import { WithheldVariablesOfFailedCall } from "../../../features/servers/WithheldVariables";
import type { CallView } from "../../../generated/api";
import { formatBytes, formatDuration } from "../../../lib/format";
import { useNow } from "../../../lib/hooks";
import { compactJson } from "../../../lib/json";
import { CALL_STATES } from "../../../state/calls";
import { revealRecord } from "../../../state/timeline";
import { useViewState } from "../../../state/viewState";
import { Blocks } from "../../../widgets/blocks/BlockView";
import { ResultCost } from "../../../widgets/cost/Costs";
import { ResultBreakdown } from "../../../widgets/cost/ResultBreakdown";
import { DocumentCard } from "../../../widgets/document/DocumentCard";
import { Stderr } from "../../../widgets/document/Stderr";
import { TextView } from "../../../widgets/document/TextView";
import { Pending } from "./Pending";
import "./result.css";

const TABS = [
  { id: "result", label: "Result" },
  { id: "raw", label: "Raw" },
  { id: "history", label: "History" },
] as const;

type Props = {
  call: CallView | undefined;
  hint: string;
  history?: ReactNode;
  /** What the form above would send. */
  typedArguments?: string;
  /** When other arguments were last put into that form. */
  filledAt?: number;
};

/** How a call went and what it returned. `hint` is shown before there is one. */
export function CallResult({ call, hint, history, typedArguments, filledAt }: Props) {
  const [chosen, setTab] = useViewState<(typeof TABS)[number]["id"]>("result-tab", "result");
  const tabs = TABS.filter(({ id }) => id !== "history" || history);
  const tab = tabs.some(({ id }) => id === chosen) ? chosen : "result";
  return (
    <Tabs
      label="Result"
      className={call || tab === "history" ? "result" : "result unused"}
      tabs={tabs}
      value={tab}
      onChange={setTab}
      aside={call && <Status call={call} />}
    >
      <div className="result-body documents" key={call?.id}>
        {tab === "history" && history}
        {tab !== "history" && call && typedArguments && (
          <OtherArguments key={filledAt} sent={call.arguments} typed={typedArguments} />
        )}
        {tab === "result" && call && <RepeatDiff call={call} />}
        {tab !== "history" && call && <Body call={call} raw={tab === "raw"} />}
        {tab !== "history" && !call && <Empty title="No result yet">{hint}</Empty>}
      </div>
      {call?.reply && tab !== "history" && (
        <div className="result-figures">
          <ResultBreakdown document={call.reply} />
          <CompressedRow document={call.reply} />
        </div>
      )}
    </Tabs>
  );
}

/** A test or an app may have made the latest call, which would seem to be the form's. */
function OtherArguments({ sent, typed }: { sent: string; typed: string }) {
  // Editing the form after its own call brings no line, so that typing moves nothing.
  const [wereOther] = useState(() => compactJson(sent) !== compactJson(typed));
  if (!wereOther || compactJson(sent) === compactJson(typed)) return null;
  return (
    <p className="result-arguments muted truncate">
      This call sent <code>{compactJson(sent).slice(0, 200)}</code>
    </p>
  );
}

function Status({ call }: { call: CallView }) {
  const now = useNow(call.state === "pending");
  const [words, tone] = CALL_STATES[call.state];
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
      {call.state !== "ok" && <StderrOfCall call={call} />}
      {call.state !== "ok" && <WithheldVariablesOfFailedCall server={call.server} />}
      {!call.failure && !call.reply && (
        <Empty title="Sent">No reply is due. Whatever the server says shows on the timeline.</Empty>
      )}
    </>
  );
}

function StderrOfCall({ call: { request, failure } }: { call: CallView }) {
  const { data: text } = useCommand("call_stderr", request && { call: request }, ["timeline"], { gcTime: 0 });
  // The failure of a crash has the last lines already.
  const isTold = text?.split("\n").every((line) => !line || failure?.detail.includes(line));
  return text && !isTold && <Stderr title="Stderr during this call" text={text} />;
}
