import type { KeyboardEvent } from "react";
import { Button } from "../../components/Button";
import { TextArea } from "../../components/Input";
import type { SavedModel } from "../../generated/api";
import { useOneAtATime } from "../../lib/hooks";
import { CHAT_DRAFT, useChosenModel } from "../../state/chat";
import { attempt } from "../../state/toasts";
import { readViewState, useViewState } from "../../state/viewState";
import { send, stop } from "./actions";

/** Enter sends, and Shift Enter breaks the line. An Enter that ends the composing of a character does neither. */
export const isSending = ({ key, shiftKey, nativeEvent }: KeyboardEvent) =>
  key === "Enter" && !shiftKey && !nativeEvent.isComposing;

export function Composer({ isRunning }: { isRunning: boolean }) {
  const [draft, setDraft] = useViewState(CHAT_DRAFT, "");
  const model = useChosenModel();
  const canSend = model !== undefined && !isRunning && draft.trim() !== "";
  // The draft stays until it has been taken, and so does whatever was typed meanwhile.
  const forgetSent = () => setDraft(readViewState<string>(CHAT_DRAFT)?.replace(draft, "") ?? "");
  const submit = useOneAtATime(() => canSend && attempt(send(draft.trim()).then(forgetSent)));
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Escape" && isRunning) stop();
    if (!isSending(event)) return;
    event.preventDefault();
    submit();
  };
  return (
    <footer className="chat-composer">
      <div className="row">
        <TextArea
          aria-label="Message"
          placeholder="Ask as a user would"
          value={draft}
          onChange={setDraft}
          onKeyDown={onKeyDown}
        />
        {isRunning ? (
          <Button key="stop" onPress={stop}>
            Stop
          </Button>
        ) : (
          <Button key="send" variant="primary" isDisabled={!canSend} onPress={submit}>
            Send
          </Button>
        )}
      </div>
      <p className="muted truncate">
        {model ? <Recipient model={model} /> : "Nothing is sent until you choose a model."}
      </p>
    </footer>
  );
}

function Recipient({ model: { host, isLocal, model } }: { model: SavedModel }) {
  const isOpen = !isLocal && model.baseUrl.trim().toLowerCase().startsWith("http:");
  return (
    <>
      The conversation and the tools' results go to <b>{host}</b>
      {isLocal && ", on this machine"}
      {isOpen && <span className="tone-warning">, unencrypted</span>}.
    </>
  );
}
