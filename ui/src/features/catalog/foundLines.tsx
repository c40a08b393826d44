import type { Line } from "../../components/VirtualList";
import { formatCount } from "../../lib/format";
import { serverColor } from "../../lib/theme";
import type { Listed } from "../../state/items";
import type { Found, Near } from "../../state/search";

/** What a search has found, under headings: the nearest tools, and then each server's matches. */
export function foundLines({ asked, nearest, matches }: Found, headingClass: string): Line<Listed | Near>[] {
  const className = `${headingClass} eyebrow`;
  const near = { heading: <h2 className={className}>Nearest by {asked?.method}</h2> };
  return [
    ...(nearest.length ? [near, ...nearest.map((value) => ({ value }))] : []),
    ...matches.flatMap(({ server, listed }) => [
      {
        heading: (
          <h2 className={className}>
            <span className="truncate">
              <span style={{ color: serverColor(server.color) }}>{server.name}</span> · {formatCount(listed.length)}
            </span>
          </h2>
        ),
      },
      ...listed.map((value) => ({ value })),
    ]),
  ];
}

/** How like the request a tool is. */
export function Score({ near: { score, isCloseCall } }: { near: Pick<Near, "score" | "isCloseCall"> }) {
  return (
    <span
      className={`near-score mono ${isCloseCall ? "tone-warning" : "muted"}`}
      title={isCloseCall ? "A close call" : "Likeness"}
    >
      {isCloseCall && "≈ "}
      {score.toFixed(2)}
    </span>
  );
}
