import { SlidersHorizontal, X } from "lucide-react";
import { useState } from "react";
import { Dialog, DialogTrigger, Popover } from "react-aria-components";
import { rpc } from "../../backend";
import { Button, IconButton } from "../../components/Button";
import { Checkbox, Input, TextArea } from "../../components/Input";
import type { ChatSettings, ToolRef } from "../../generated/api";
import { changeChatSettings } from "../../state/chat";
import { attempt } from "../../state/toasts";

type Props = { settings: ChatSettings; allowedTools: ToolRef[] };

const change = (changes: Partial<ChatSettings>) => attempt(changeChatSettings(() => changes));

export function ChatOptions(props: Props) {
  const isSet = props.settings.systemPrompt.trim() !== "" || props.settings.compressesResults;
  return (
    <DialogTrigger>
      <Button aria-label="Prompt and options">
        <SlidersHorizontal size={12} aria-hidden className={isSet ? "chat-is-set" : undefined} />
        <span className="chat-wide-only">Prompt</span>
      </Button>
      <Popover className="popover" offset={4} placement="bottom start">
        <Dialog className="chat-popover stack" aria-label="Prompt and options">
          <Fields {...props} />
        </Dialog>
      </Popover>
    </DialogTrigger>
  );
}

function Fields({ settings, allowedTools }: Props) {
  const [prompt, setPrompt] = useState(settings.systemPrompt);
  const [steps, setSteps] = useState(String(settings.mostSteps));
  const isLimit = (text: string) => /^[1-9]\d{0,3}$/.test(text.trim());
  const typePrompt = (systemPrompt: string) => {
    setPrompt(systemPrompt);
    change({ systemPrompt });
  };
  const typeSteps = (text: string) => {
    setSteps(text);
    if (isLimit(text)) change({ mostSteps: Number(text) });
  };
  return (
    <>
      <div className="stack tight chat-prompt">
        <h3 className="eyebrow">System prompt</h3>
        <TextArea autoFocus aria-label="System prompt" placeholder="None" value={prompt} onChange={typePrompt} />
        <p className="muted setting-note">Each server's instructions follow it.</p>
      </div>
      <div className="stack tight">
        <Checkbox checked={settings.compressesResults} onChange={(compressesResults) => change({ compressesResults })}>
          Compress results
        </Checkbox>
        <p className="muted setting-note">The model gets a tool to retrieve what was left out.</p>
      </div>
      <div className="row">
        A turn ends after
        <Input
          className="chat-steps"
          aria-label="Most steps"
          aria-invalid={!isLimit(steps)}
          value={steps}
          onChange={typeSteps}
        />
        steps
      </div>
      {allowedTools.length > 0 && (
        <div className="stack tight">
          <h3 className="eyebrow">Allowed in this chat</h3>
          {allowedTools.map((tool) => (
            <div key={`${tool.server} ${tool.name}`} className="row">
              <code className="grow truncate">{tool.name}</code>
              <IconButton
                icon={X}
                label={`Ask again for ${tool.name}`}
                onPress={() => attempt(rpc("chat_disallow", { tool }))}
              />
            </div>
          ))}
        </div>
      )}
    </>
  );
}
