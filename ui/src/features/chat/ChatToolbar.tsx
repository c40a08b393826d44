import { ChevronDown, History, SquarePen, Trash2 } from "lucide-react";
import { Dialog, DialogTrigger, Popover } from "react-aria-components";
import { rpc, useCommand } from "../../backend";
import { Button, IconButton } from "../../components/Button";
import { Menu } from "../../components/Menu";
import type { ChatId, ChatSettings, ChatSummary, ChatView } from "../../generated/api";
import { formatCount, formatDay } from "../../lib/format";
import { changeChatSettings, inTurn, totalOf, useChosenModel, useModels } from "../../state/chat";
import { askFirst } from "../../state/confirmation";
import { saveChatAsCase } from "../../state/evals";
import { attempt } from "../../state/toasts";
import { editModel, openRecord, switchChat } from "./actions";
import { ChatOptions } from "./ChatOptions";
import { ToolPicker } from "./ToolPicker";

export function ChatToolbar({ chat, settings }: { chat: ChatView; settings: ChatSettings }) {
  return (
    <div className="chat-toolbar row">
      <ModelMenu />
      <ToolPicker settings={settings} />
      <ChatOptions settings={settings} allowedTools={chat.allowedTools} />
      <span className="grow" />
      <ContextSize chat={chat} />
      {chat.turns.length > 0 && (
        <Button isDisabled={chat.isRunning} onPress={() => attempt(saveChatAsCase())}>
          Save as a test
        </Button>
      )}
      <DialogTrigger>
        <IconButton icon={History} label="Earlier chats" isDisabled={chat.isRunning} />
        <Popover className="popover" offset={4} placement="bottom end">
          <Dialog className="chat-list" aria-label="Earlier chats">
            {({ close }) => <ChatList open={chat.id} onPicked={close} />}
          </Dialog>
        </Popover>
      </DialogTrigger>
      <IconButton icon={SquarePen} label="New chat" isDisabled={chat.isRunning} onPress={() => switchChat(null)} />
    </div>
  );
}

function ModelMenu() {
  const [models, chosen] = [useModels(), useChosenModel()];
  const choices = models.map(({ name, host }) => ({
    label: `${name} · ${host}`,
    run: () => attempt(changeChatSettings(() => ({ model: name }))),
  }));
  const edit = chosen !== undefined && { label: `Edit ${chosen.name}…`, run: () => editModel(chosen) };
  return (
    <Menu
      label="Model"
      placement="bottom start"
      actions={[...choices, edit, { label: "Add a model…", run: () => editModel("new") }]}
    >
      <Button className="chat-model">
        <span className="truncate">{chosen?.name ?? "Choose a model"}</span>
        <ChevronDown size={12} aria-hidden />
      </Button>
    </Menu>
  );
}

/** What the model was given at its latest step. */
function ContextSize({ chat }: { chat: ChatView }) {
  const steps = chat.turns.flatMap((turn) => (turn.role === "assistant" ? [turn.step] : []));
  const step = steps.findLast(({ status }) => status === "answered");
  const record = step?.record;
  if (!step || !record) return null;
  return (
    <Button variant="quiet" className="mono chat-size chat-wide-only" onPress={() => openRecord(record)}>
      {formatCount(step.usage?.input ?? totalOf(step.tokens))} tok
    </Button>
  );
}

function ChatList({ open, onPicked }: { open: ChatId; onPicked: () => void }) {
  const { data: chats } = useCommand("chats", {}, [], { gcTime: 0 });
  if (chats?.length === 0) return <p className="muted side-note">A chat is kept from its first message on.</p>;
  const remove = ({ id, title }: ChatSummary) => {
    onPicked();
    askFirst({
      title: "Delete this chat?",
      body: `“${title}” goes for good. Its traffic stays in the captures.`,
      action: "Delete",
      danger: true,
      run: () => inTurn(() => rpc("chat_remove", { chat: id })),
    });
  };
  return chats?.map((chat) => (
    <div key={chat.id} className="side-row" aria-current={chat.id === open}>
      <button type="button" className="row grow" onClick={() => switchChat(chat.id).then(onPicked)}>
        <span className="grow truncate">{chat.title}</span>
        <span className="muted">{formatDay(chat.changedAt)}</span>
      </button>
      <IconButton icon={Trash2} label={`Delete: ${chat.title}`} onPress={() => remove(chat)} />
    </div>
  ));
}
