import type { Entry } from "../../state/palette";

/** The entries that fit every word of `query`, best first. Equals keep their order. */
export function rank(entries: Entry[], query: string): Entry[] {
  const typed = query.trim().toLowerCase();
  const words = typed.split(/\s+/).filter(Boolean);
  if (words.length === 0) return entries;
  const scored = entries.flatMap((entry) => {
    const [label, context] = [entry.label.toLowerCase(), entry.context?.toLowerCase() ?? ""];
    const score = label === typed ? 0 : words.reduce((sum, word) => sum + distance(word, label, context), 0);
    return score === Infinity ? [] : { entry, score };
  });
  return scored.sort((a, b) => a.score - b.score).map(({ entry }) => entry);
}

function distance(word: string, label: string, context: string): number {
  const at = label.indexOf(word);
  if (at === 0) return 1;
  if (at > 0) return /[\p{L}\d]/u.test(label.charAt(at - 1)) ? 3 : 2;
  if (context.includes(word)) return 4;
  // Letters in order, as "rtf" is in read_text_file.
  let next = 0;
  for (const letter of word) {
    next = label.indexOf(letter, next) + 1;
    if (next === 0) return Infinity;
  }
  return 10 + next / 1000;
}
