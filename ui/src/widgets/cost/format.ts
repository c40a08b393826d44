import { plural } from "../../lib/format";

let compact: Intl.NumberFormat | undefined;

export const TOKENIZER_NOTE = "Counted with o200k_base. Other models count differently.";

/** "912", "1.7k", "2.4M". */
export function formatTokens(tokens: number): string {
  compact ??= new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });
  return compact.format(tokens).replace("K", "k");
}

export const formatShare = (share: number) =>
  share > 0 && share < 0.001 ? "<0.1%" : `${(share * 100).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;

export const explainTokens = (tokens: number, what: string) => `${plural(tokens, "token")} ${what}. ${TOKENIZER_NOTE}`;
