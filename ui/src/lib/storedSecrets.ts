/** In a profile, this stands for a value in the secret store. */
const REFERENCE = /\$\{secret:[^}]*\}/g;

/** One character, so that an edit leaves a secret whole or removes it whole. */
export const SECRET_MARK = "●";

/** A box of one line would drop a line end, or turn it into a space. */
const LINE_END_MARK = "↵";

export const holdsSecret = (text: string): boolean => text.search(REFERENCE) >= 0;

export const isWholeSecret = (text: string): boolean => text !== "" && text.replace(REFERENCE, "") === "";

export const hideSecrets = (text: string | undefined): string | undefined => text?.replace(REFERENCE, "••••••");

export const withLineEndMarks = (text: string): string => text.replace(/[\r\n]/g, LINE_END_MARK);

export const withMarks = (text: string): string => withLineEndMarks(text.replace(REFERENCE, SECRET_MARK));

/** What `text` becomes when a field that showed it with marks now reads `typed`, with the caret at `caret`. */
export function afterEdit(text: string, typed: string, caret: number): string {
  const shown = withMarks(text);
  // An edit ends at the caret, which tells which of two marks beside each other went.
  let keptEnd = 0;
  const mostAtEnd = Math.min(shown.length, typed.length - caret);
  while (keptEnd < mostAtEnd && shown.at(-1 - keptEnd) === typed.at(-1 - keptEnd)) keptEnd++;
  let keptStart = 0;
  const mostAtStart = Math.min(shown.length, typed.length) - keptEnd;
  while (keptStart < mostAtStart && shown[keptStart] === typed[keptStart]) keptStart++;
  const units = text.match(new RegExp(`${REFERENCE.source}|.`, "gs")) ?? [];
  const inserted = typed.slice(keptStart, typed.length - keptEnd).replaceAll(LINE_END_MARK, "\n");
  return [...units.slice(0, keptStart), inserted, ...units.slice(units.length - keptEnd)].join("");
}
