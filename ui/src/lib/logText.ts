// biome-ignore lint/suspicious/noControlCharactersInRegex: loggers colour their lines with these
const COLOURS = /\x1b\[[\d;]*m/g;
const TIMESTAMP = /^\[[\d/:. -]{8,}\] /;

export const withoutColours = (text: string) => text.replace(COLOURS, "");

/** Python's Rich indents all of an entry past its timestamp, which would take half of a narrow pane. */
export function withoutGutter(text: string): string {
  let gutter = "";
  const narrow = (line: string) => {
    const timestamp = TIMESTAMP.exec(line)?.[0];
    if (timestamp) gutter = " ".repeat(timestamp.length);
    return line.startsWith(gutter) ? line.slice(gutter.length) : line;
  };
  return text.split("\n").map(narrow).join("\n");
}
