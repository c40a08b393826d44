/** Markdown's parser takes time that grows faster than its text, so no longer block is given to it. */
export const LONGEST_BLOCK = 2500;

export type Block = { text: string; kind: "markdown" | "code" | "plain" };

const FENCE = /^ {0,3}(`{3,}|~{3,})/;

/**
 * Cuts a text into blocks that can be drawn each by itself. More text changes only the last ones, so a streamed answer
 * costs the same for each piece, however long it gets.
 */
export function splitBlocks(text: string): Block[] {
  const blocks: Block[] = [];
  let [current, fence, followsBlank] = ["", "", false];
  const finish = () => {
    blocks.push(...withinLimit(current));
    current = "";
  };
  for (const line of text.split(/(?<=\n)/)) {
    const mark = FENCE.exec(line)?.[1];
    if (!fence && (line.startsWith(mark ?? "\0") || (followsBlank && /^\S/.test(line)))) finish();
    current += line;
    followsBlank = line.trim() === "";
    if (fence && mark?.startsWith(fence) && line.trim() === mark) [fence, followsBlank] = ["", true];
    else fence ||= mark ?? "";
  }
  finish();
  return blocks;
}

/** A long list is cut between its items. Anything else that is too long stays as it was written. */
function withinLimit(text: string): Block[] {
  if (text.length <= LONGEST_BLOCK) return text.trim() ? [{ text, kind: "markdown" }] : [];
  if (FENCE.test(text)) {
    const code = text
      .replace(/^.*\n/, "")
      .trimEnd()
      .replace(/\n(`{3,}|~{3,})$/, "");
    return packed(code.split(/(?<=\n)/)).map((part) => ({ text: part, kind: "code" }));
  }
  return packed(text.split(/(?<=\n)(?=[-*+] |\d{1,9}[.)] )/)).flatMap((part): Block[] => {
    if (part.length <= LONGEST_BLOCK) return [{ text: part, kind: "markdown" }];
    return packed(part.split(/(?<=\n)/)).map((lines) => ({ text: lines, kind: "plain" }));
  });
}

/** Joins neighbours for as long as they fit one block. */
function packed(parts: string[]): string[] {
  const joined: string[] = [];
  for (const part of parts) {
    const last = joined.at(-1);
    if (last !== undefined && last.length + part.length <= LONGEST_BLOCK) joined[joined.length - 1] = last + part;
    else joined.push(part);
  }
  return joined;
}
