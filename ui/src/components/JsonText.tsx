import { memo } from "react";

// A slice can end inside a string. Were the closing quote required, each escaped one would start a new search.
const TOKEN = /("(?:[^"\\\n]|\\.)*(?:"(?:\s*:)?)?|-?\d[\d.eE+-]*|true|false|null)/;
const MAX_COLORED = 24_000;

function classOf(token: string): string {
  if (token.startsWith('"')) return /"\s*:$/.test(token) ? "json-key" : "json-string";
  return /^[tfn]/.test(token) ? "json-literal" : "json-number";
}

/** JSON text in colour, character for character. It need not be whole or valid. */
export const JsonText = memo(function JsonText({ text }: { text: string }) {
  const parts = text.slice(0, MAX_COLORED).split(TOKEN);
  return (
    <>
      {parts.map((part, index) =>
        index % 2 === 0 ? (
          part
        ) : (
          <span key={index} className={classOf(part)}>
            {part}
          </span>
        ),
      )}
      {text.slice(MAX_COLORED)}
    </>
  );
});
