import { RotateCw } from "lucide-react";
import { memo } from "react";
import { useCommand } from "../../backend";
import { Button, IconButton } from "../../components/Button";
import { Disclosure } from "../../components/Disclosure";
import type { ChatProblem, ChatStepView, ToolRef } from "../../generated/api";
import { formatCount } from "../../lib/format";
import { attempt } from "../../state/toasts";
import { AnswerText } from "./AnswerText";
import { openRecord, retry } from "./actions";
import { CallRow } from "./CallRow";
import { setOffered } from "./ToolPicker";

/** One request to the model: what it said, and the calls that it asked for. */
export const StepView = memo(function StepView({ step, endsChat }: { step: ChatStepView; endsChat: boolean }) {
  const { number, status, calls, notes, problem, usage, record } = step;
  const { data: streamed } = useCommand("chat_streamed", status === "asking" ? {} : null, ["chatStream", "chat"]);
  const { text, reasoning } = status === "asking" && streamed?.step === number ? streamed : step;
  const hasCalls = calls.length > 0;
  return (
    <div className="chat-step" data-status={status}>
      {notes.map((note, index) => (
        <p key={index} className="chat-note tone-warning prose">
          {note}
        </p>
      ))}
      {reasoning.trim() !== "" && (
        <Disclosure label="Reasoning">
          <div className="chat-reasoning muted">
            <AnswerText text={reasoning} />
          </div>
        </Disclosure>
      )}
      {text.trim() !== "" && <AnswerText text={text} />}
      {status === "asking" && text.trim() === "" && (
        <p className="muted chat-waiting">{record ? "Waiting for the model…" : "Waiting for the servers…"}</p>
      )}
      {status === "answered" && !hasCalls && text.trim() === "" && <p className="muted">The model said nothing.</p>}
      {calls.map((call) => (
        <CallRow key={call.place.index} call={call} />
      ))}
      {problem && <Problem problem={problem} goesOn={hasCalls} endsChat={endsChat} />}
      {status !== "asking" && !hasCalls && (
        <div className="chat-step-facts row muted">
          {status === "stopped" && <span className="tone-warning">Stopped</span>}
          {record && (
            <Button variant="quiet" className="mono" onPress={() => openRecord(record)}>
              step {number}
              {usage && ` · ${formatCount(usage.input)} in · ${formatCount(usage.output)} out`}
            </Button>
          )}
          {endsChat && !problem && <IconButton icon={RotateCw} label="Retry" onPress={retry} />}
        </div>
      )}
      {endsChat && hasCalls && !problem && (
        <p className="row muted">
          The turn was stopped before the model had answered. <Button onPress={retry}>Go on</Button>
        </p>
      )}
    </div>
  );
});

type ProblemProps = { problem: ChatProblem; goesOn: boolean; endsChat: boolean };

function Problem({ problem: { message, fix, refusedTool }, goesOn, endsChat }: ProblemProps) {
  const leaveOut = ({ server, name }: ToolRef) => attempt(setOffered(server, [name], false).then(retry));
  return (
    <div className="problem" data-severity={goesOn ? "warning" : "error"} role="alert">
      <p className="prose">{message}</p>
      {endsChat && (
        <div className="row wrap">
          <p className="grow muted prose">{fix}</p>
          {refusedTool && <Button onPress={() => leaveOut(refusedTool)}>Leave it out and retry</Button>}
          <Button onPress={retry}>{goesOn ? "Go on" : "Retry"}</Button>
        </div>
      )}
    </div>
  );
}
