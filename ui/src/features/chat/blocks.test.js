import { expect, test } from "vitest";
import { LONGEST_BLOCK, splitBlocks } from "./blocks";

const texts = (text) => splitBlocks(text).map((block) => block.text);

test("a text is cut between paragraphs, and never inside code or an item", () => {
  const blocks = ["# Title\n\n", "- one\n\n  more of one\n\n", "````md\n```\n\nstill code\n````\n", "The end"];
  expect(texts(blocks.join(""))).toEqual(blocks);
});

test("more text leaves all but the last block as it was", () => {
  const whole = "One.\n\nTwo\n```js\nlet a;\n\nlet b;\n```\n\n1. a\n2. b\n\n| a |\n| - |\n| 1 |\n";
  for (let length = 0; length < whole.length; length++) {
    const settled = texts(whole.slice(0, length)).slice(0, -1);
    expect(texts(whole).slice(0, settled.length)).toEqual(settled);
  }
});

test("no long block is read as Markdown, and none of its text is lost", () => {
  const [list, brackets, code] = ["- an item\n".repeat(900), "[".repeat(9000), "let a;\n".repeat(900)];
  expect(splitBlocks(list).every(({ text, kind }) => kind === "markdown" && text.length <= LONGEST_BLOCK)).toBe(true);
  expect(texts(list).join("")).toBe(list);
  expect(splitBlocks(brackets)).toEqual([{ text: brackets, kind: "plain" }]);
  expect(texts(`\`\`\`js\n${code}\`\`\`\n`).join("")).toBe(code.trimEnd());
});
