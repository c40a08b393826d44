import clsx from "clsx";
import { hierarchy, treemap, treemapSquarify } from "d3-hierarchy";
import { type CSSProperties, useRef } from "react";
import { plural } from "../../lib/format";
import { useSize } from "../../lib/hooks";
import { sameItem, selectItem, useSelection } from "../../state/selection";
import { formatTokens } from "../../widgets/cost/format";
import type { Tile } from "./tiles";

const HEADING = 22;
const LINE = 13;
const DIGIT = 7;
const LETTER = 6;

/** Area is tokens. Servers hold items, and an item's parts divide it from left to right. */
export function Treemap({ tiles }: { tiles: Tile[] }) {
  const frame = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(frame);
  const selected = useSelection(({ item }) => item);

  const servers = tiles.filter(({ tokens }) => tokens > 0).sort((a, b) => b.tokens - a.tokens);
  const whole: Tile = { label: "", tokens: 0, children: servers };
  const holdsTiles = (tile: Tile) => tile === whole || servers.includes(tile);
  const root = treemap<Tile>()
    .size([width, height])
    .tile(treemapSquarify.ratio(1.1))
    .round(true)
    .paddingInner(({ depth }) => (depth ? 2 : 8))
    .paddingTop(({ depth, y0, y1 }) => (depth === 1 && y1 - y0 > HEADING * 1.5 ? HEADING : 0))(
    hierarchy(whole, (tile) => (holdsTiles(tile) ? tile.children : undefined)).sum((tile) =>
      holdsTiles(tile) ? 0 : tile.tokens,
    ),
  );

  return (
    <div ref={frame} className="treemap">
      {root
        .descendants()
        .slice(1)
        .map(({ data, parent, depth, x0, x1, y0, y1 }) => {
          const { label, tokens, item, children } = data;
          const server = depth === 1 ? data : parent?.data;
          const style = {
            left: x0,
            top: y0,
            width: x1 - x0,
            height: y1 - y0,
            "--tile": server?.color,
          } as CSSProperties;
          const key = JSON.stringify([server?.label, depth, item?.kind, label]);
          const parts = depth === 1 ? [] : (children ?? [data]);
          const details = children && depth > 1 ? children.map((part) => `${part.label}: ${part.tokens}`) : [];
          const title = [`${label}: ${plural(tokens, "token")}`, ...details].join("\n");
          const figure = formatTokens(tokens);
          // A figure that is cut off would read as another.
          const hasRoomForFigure = y1 - y0 >= 2 * LINE + 6 && x1 - x0 >= figure.length * DIGIT + 8;
          // A name with a word that has no room is cut at the end of one line, and not broken within that word.
          const mayWrap = label.split(/[-_./ ]/).every((word) => x1 - x0 >= (word.length + 1) * LETTER + 8);
          const caption = (
            <span key="caption" className="treemap-caption">
              <span
                className={mayWrap ? "treemap-name" : "truncate"}
                style={{ WebkitLineClamp: Math.max(1, Math.floor((y1 - y0 - 6) / LINE) - 1) }}
              >
                {label.replace(/[_./]/g, "$&\u200b")}
              </span>
              {hasRoomForFigure && <span>{figure}</span>}
            </span>
          );
          return depth === 1 ? (
            <h3 key={key} className="treemap-server" style={style} title={title}>
              {y1 - y0 > HEADING * 1.5 && caption}
            </h3>
          ) : (
            <button
              key={key}
              type="button"
              className={clsx("treemap-tile", item && sameItem(item, selected) && "selected")}
              style={style}
              title={title}
              aria-label={title}
              disabled={!item}
              onClick={() => item && selectItem(item)}
            >
              {parts.map(({ label, part, tokens }) => (
                <span key={label} className={`treemap-part ${part}`} style={{ flexGrow: tokens }} />
              ))}
              {x1 - x0 > 30 && y1 - y0 > 20 && caption}
            </button>
          );
        })}
    </div>
  );
}
