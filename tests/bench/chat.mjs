// The longest that the window stalls while it draws a streamed answer, and while it reopens that chat.
// Usage: MERAK_BIN_DIR=… node tests/bench/chat.mjs
import { answered, chatTest, ORDERS, say } from "../e2e/chat-helpers.mjs";
import { labelled } from "../e2e/harness/index.mjs";

const section = (number) => `## Part ${number}

${"An order is **shipped** once its `label` is printed, and [tracked](https://example.com/track) from then on. ".repeat(4)}

${"- A parcel with *one* label\n".repeat(6)}
| Order | State |
| --- | --- |
${"| 4 | shipped |\n".repeat(6)}
\`\`\`js
${"await ship(order);\n".repeat(8)}\`\`\`

`;

const ANSWER = `${Array.from({ length: 100 }, (_, number) => section(number)).join("")}The end.`;

/** A timer that is due every 4 ms is late by as long as the page is busy. */
async function longestStall(window, work) {
  await window.run(() => {
    let last = performance.now();
    globalThis.longestStall = 0;
    globalThis.stallTimer = setInterval(() => {
      globalThis.longestStall = Math.max(longestStall, performance.now() - last);
      last = performance.now();
    }, 4);
  });
  await work();
  await window.gone(".chat-answer > p.prose");
  return window.run(() => clearInterval(stallTimer) ?? Math.round(longestStall));
}

chatTest("a streamed answer", { servers: { orders: ORDERS } }, async (window, model, t) => {
  model.script.push({ text: ANSWER, size: 12, pauseMs: 2 });
  const streaming = await longestStall(window, () => say(window, "Go").then(() => answered(window, "The end.")));
  await window.click(labelled("New chat"));
  await window.click(labelled("Earlier chats"));
  const reopening = await longestStall(window, () =>
    window.click(".chat-list button", "Go").then(() => answered(window, "The end.")),
  );
  t.diagnostic(`${ANSWER.length} characters. Longest stall: ${streaming} ms streaming, ${reopening} ms reopening`);
});
