import { AppWindow, Pencil } from "lucide-react";
import { type KeyboardEvent, memo } from "react";
import { Button, IconButton } from "../../components/Button";
import { TextArea } from "../../components/Input";
import { useOneAtATime } from "../../lib/hooks";
import { useChatEdit } from "../../state/chat";
import { attempt } from "../../state/toasts";
import { send } from "./actions";
import { isSending } from "./Composer";

type Props = { index: number; text: string; fromAppOf: string | null; canEdit: boolean };

export const UserMessage = memo(function UserMessage({ index, text, fromAppOf, canEdit }: Props) {
  const [edited, setEdited] = useChatEdit(`${index} ${text}`);
  const canSend = canEdit && Boolean(edited?.trim());
  const submit = useOneAtATime(() => canSend && attempt(send(edited?.trim() ?? "", index).then(() => setEdited(null))));
  if (edited === null) {
    return (
      <div className="chat-user">
        {fromAppOf === null ? (
          <IconButton icon={Pencil} label="Edit this message" isDisabled={!canEdit} onPress={() => setEdited(text)} />
        ) : (
          <span className="muted" title={`Sent by the app of ${fromAppOf}`}>
            from the app
          </span>
        )}
        <p className="chat-bubble prose">{text}</p>
      </div>
    );
  }
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Escape") setEdited(null);
    if (!isSending(event)) return;
    event.preventDefault();
    submit();
  };
  return (
    <div className="chat-editing stack tight">
      <TextArea autoFocus aria-label="Edited message" value={edited} onChange={setEdited} onKeyDown={onKeyDown} />
      <div className="row">
        <span className="grow muted">What follows is dropped. Calls that ran are not undone.</span>
        <Button onPress={() => setEdited(null)}>Cancel</Button>
        <Button variant="primary" isDisabled={!canSend} onPress={submit}>
          Send
        </Button>
      </div>
    </div>
  );
});

export function AppContext({ text, tool }: { text: string; tool: string }) {
  return (
    <p className="chat-app-context row muted" title={`From the app of ${tool}: ${text}`}>
      <AppWindow size={12} aria-hidden />
      <span className="truncate">
        {text ? "The app tells the model: " : "The app takes back what it told the model."}
        <span className="chat-told">{text}</span>
      </span>
    </p>
  );
}
