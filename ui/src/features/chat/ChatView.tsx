import { useLayoutEffect, useRef } from "react";
import { useCommand } from "../../backend";
import { Button } from "../../components/Button";
import { Empty } from "../../components/Empty";
import type { ChatView as Chat } from "../../generated/api";
import { useChatSettings, useChosenModel, useModels } from "../../state/chat";
import { usePaletteAction } from "../../state/palette";
import { editModel, retry, stop, switchChat } from "./actions";
import { ChatToolbar } from "./ChatToolbar";
import { Composer } from "./Composer";
import { ModelDialog } from "./ModelDialog";
import { StepView } from "./StepView";
import { AppContext, UserMessage } from "./UserMessage";
import "./chat.css";

/** Within so many pixels of the end, the thread follows what is added to it. */
const NEAR_END = 40;

export default function ChatView({ isShown }: { isShown: boolean }) {
  const { data: chat } = useCommand("chat", {}, ["chat"]);
  const settings = useChatSettings();
  usePaletteAction("New chat", chat?.isRunning ? undefined : () => switchChat(null));
  usePaletteAction("Stop the model", chat?.isRunning ? stop : undefined);
  usePaletteAction("Add a model", () => editModel("new"));
  if (!chat || !settings) return null;
  return (
    <div className="chat" data-shown={isShown} data-running={chat.isRunning} data-own-enter>
      <ChatToolbar chat={chat} settings={settings} />
      {chat.turns.length > 0 ? <Thread key={chat.id} chat={chat} /> : <Beginning />}
      <Composer isRunning={chat.isRunning} />
      <ModelDialog />
    </div>
  );
}

function Beginning() {
  const [models, model] = [useModels(), useChosenModel()];
  if (model) {
    return (
      <Empty title="See what a model does with your tools">
        Ask for something as a user would. Each call shows here, and one that may write waits for you.
      </Empty>
    );
  }
  if (models.length > 0) return <Empty title="Choose a model">Pick one of your saved models above.</Empty>;
  const add = (
    <Button variant="primary" onPress={() => editModel("new")}>
      Add a model
    </Button>
  );
  return (
    <Empty title="Put your servers before a model" action={add}>
      One on this machine needs no account. OpenAI, Anthropic, Gemini and gateways take your own key.
    </Empty>
  );
}

function Thread({ chat: { turns, isRunning } }: { chat: Chat }) {
  const spoken = turns.findLastIndex(({ role }) => role !== "appContext");
  const scrolling = useFollowingEnd(turns.findLastIndex(({ role }) => role === "user"));
  return (
    <div className="chat-scroll" {...scrolling}>
      <div className="chat-thread" role="log" aria-label="Conversation" aria-busy={isRunning}>
        {turns.map((turn, index) => {
          if (turn.role === "appContext") return <AppContext key={index} {...turn} />;
          if (turn.role === "user") return <UserMessage key={index} index={index} canEdit={!isRunning} {...turn} />;
          return (
            <StepView key={`step ${turn.step.number}`} step={turn.step} endsChat={index === spoken && !isRunning} />
          );
        })}
        {!isRunning && turns[spoken]?.role === "user" && (
          <p className="row muted">
            The model has not been sent this yet. <Button onPress={retry}>Go on</Button>
          </p>
        )}
      </div>
    </div>
  );
}

/** Keeps a box scrolled to its end, unless the user has scrolled up. A new message goes back to the end. */
function useFollowingEnd(lastMessage: number) {
  const ref = useRef<HTMLDivElement>(null);
  const position = useRef({ follows: true, top: 0 });
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new message is what starts it anew
  useLayoutEffect(() => {
    const box = ref.current;
    if (!box?.firstElementChild) return;
    position.current.follows = true;
    const observer = new ResizeObserver(() => {
      if (position.current.follows) box.scrollTop = box.scrollHeight;
    });
    observer.observe(box);
    observer.observe(box.firstElementChild);
    return () => observer.disconnect();
  }, [lastMessage]);
  const onScroll = () => {
    if (!ref.current) return;
    const { scrollTop: top, scrollHeight, clientHeight } = ref.current;
    const isAtEnd = scrollHeight - top - clientHeight < NEAR_END;
    // More may have come since our own scrolling, so only a move upwards counts as the user's.
    position.current = { top, follows: isAtEnd || (position.current.follows && top >= position.current.top) };
  };
  return { ref, onScroll };
}
