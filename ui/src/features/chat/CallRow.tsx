import { ChevronDown, ChevronRight } from "lucide-react";
import { useState } from "react";
import { rpc, useServer } from "../../backend";
import { Button, IconButton } from "../../components/Button";
import { JsonEditor } from "../../components/JsonEditor";
import { JsonText } from "../../components/JsonText";
import { Facts } from "../../components/Section";
import type { ChatCallStatus, ChatCallView, TypedConsent } from "../../generated/api";
import { formatDuration } from "../../lib/format";
import { describeProblem, parseJson } from "../../lib/json";
import { serverColor } from "../../lib/theme";
import { useChatEdit } from "../../state/chat";
import { attempt } from "../../state/toasts";
import { ResultTokens } from "../../widgets/cost/Tokens";
import { openRecord } from "./actions";
import { CallApp } from "./CallApp";

const STATUSES: Record<ChatCallStatus, [words: string, tone: string]> = {
  queued: ["queued", "muted"],
  needsConsent: ["waits for you", "tone-warning"],
  running: ["running", "muted"],
  ok: ["ok", "tone-ok"],
  toolError: ["tool error", "tone-error"],
  failed: ["failed", "tone-error"],
  invalid: ["not sent", "tone-error"],
  refused: ["refused", "tone-warning"],
  stopped: ["stopped", "tone-warning"],
};

export function CallRow({ call }: { call: ChatCallView }) {
  const [isUnfolded, setUnfolded] = useState(false);
  const { tool, status, record, duration, result, resultTokens } = call;
  if (status === "needsConsent") return <ConsentCard call={call} />;
  const [words, tone] = STATUSES[status];
  const toggle = () => setUnfolded(!isUnfolded);
  return (
    <div className="chat-call" data-status={status}>
      <div className="chat-call-row">
        <IconButton
          icon={isUnfolded ? ChevronDown : ChevronRight}
          label={`What the model was told of ${tool.name}`}
          aria-expanded={isUnfolded}
          onPress={toggle}
        />
        <button type="button" className="row grow mono" onClick={record ? () => openRecord(record) : toggle}>
          <span className="grow truncate">
            <ToolName call={call} /> <span className="muted">{call.arguments === "{}" ? "" : call.arguments}</span>
          </span>
          <span className="chat-call-facts muted">
            {call.isEdited && "edited · "}
            <span className={tone}>{words}</span>
            {duration !== null && ` · ${formatDuration(duration)}`}
            {resultTokens > 0 && " · "}
            {resultTokens > 0 && <ResultTokens count={resultTokens} unit=" tok" />}
          </span>
        </button>
      </div>
      {isUnfolded ? (
        <div className="well chat-call-detail">
          <Facts
            facts={[
              ["Arguments", <JsonText key="arguments" text={call.arguments} />],
              ["Told the model", result],
            ]}
          />
        </div>
      ) : (
        ["invalid", "failed", "stopped"].includes(status) && <p className="chat-call-reason muted truncate">{result}</p>
      )}
      {(call.hasApp || call.appCall !== null) && <CallApp call={call} />}
    </div>
  );
}

function ToolName({ call: { tool } }: { call: ChatCallView }) {
  const server = useServer(tool.server);
  return (
    <>
      <span className="muted" style={server && { color: serverColor(server.color) }}>
        {server?.name ?? tool.serverName}
      </span>{" "}
      {tool.name}
    </>
  );
}

/** It takes no focus, so that a key that was meant for the next message cannot run a tool. */
function ConsentCard({ call }: { call: ChatCallView }) {
  const [edited, setEdited] = useChatEdit(JSON.stringify([call.place, call.tool, call.arguments]));
  const problem = edited === null ? undefined : parseJson(edited).problem;
  const decide = (consent: TypedConsent) =>
    attempt(rpc("chat_consent", { call: call.place, consent }).then(() => setEdited(null)));
  return (
    <section className="chat-consent stack" aria-label={`${call.tool.name} waits for you`}>
      <h3 className="mono truncate">
        <ToolName call={call} />
      </h3>
      {edited === null ? (
        <pre>
          <JsonText text={call.arguments} />
        </pre>
      ) : (
        <JsonEditor label="Arguments" value={edited} onChange={setEdited} />
      )}
      <div className="row wrap">
        <p className={problem ? "grow tone-error" : "grow muted"}>
          {problem ? describeProblem(problem) : "This tool may write."}
        </p>
        <div className="row">
          <Button onPress={() => decide({ action: "refuse" })}>Refuse</Button>
          <Button onPress={() => setEdited(edited === null ? call.arguments : null)}>
            {edited === null ? "Edit" : "Undo edits"}
          </Button>
          {edited === null && <Button onPress={() => decide({ action: "allowInChat" })}>Allow in this chat</Button>}
          <Button
            variant="primary"
            isDisabled={problem !== undefined}
            onPress={() => decide({ action: "run", arguments: edited })}
          >
            Run
          </Button>
        </div>
      </div>
    </section>
  );
}
