import { memo, useEffect, useState } from "react";
import { flushSync } from "react-dom";
import { Boundary } from "../../components/Boundary";
import Markdown from "../../widgets/blocks/Markdown";
import { type Block, splitBlocks } from "./blocks";
import "../../widgets/blocks/blocks.css";

/** How long blocks are parsed before the window gets its turn again. */
const BUDGET_MS = 12;

/** What a model wrote, as Markdown without HTML. It fetches nothing. */
export const AnswerText = memo(function AnswerText({ text }: { text: string }) {
  return (
    <div className="chat-answer">
      {splitBlocks(text).map((block, index) => (
        <BlockView key={index} {...block} />
      ))}
    </div>
  );
});

const BlockView = memo(function BlockView({ text, kind }: Block) {
  const isDue = useTurnToParse();
  if (kind === "code") return <pre className="chat-code">{text}</pre>;
  if (kind === "plain" || !isDue) return <p className="prose">{text.trimEnd()}</p>;
  return (
    <Boundary>
      <Markdown text={text} />
    </Boundary>
  );
});

/** The blocks that still stand as plain text. The latest goes first, since that is the one in sight. */
const waiting: (() => void)[] = [];

function parseSome() {
  const end = performance.now() + BUDGET_MS;
  while (waiting.length > 0 && performance.now() < end) flushSync(() => waiting.pop()?.());
  if (waiting.length > 0) requestAnimationFrame(parseSome);
}

/** A long chat has hundreds of blocks, and parsing them all at once would stall the window. */
function useTurnToParse(): boolean {
  const [isDue, setDue] = useState(false);
  useEffect(() => {
    if (waiting.push(() => setDue(true)) === 1) requestAnimationFrame(parseSome);
  }, []);
  return isDue;
}
