import { type KeyboardEvent, type ReactNode, useState } from "react";
import { useCommand } from "../../backend";
import type { DocumentRef, JsonNode } from "../../generated/api";
import { formatBytes, formatCount, plural } from "../../lib/format";
import { moveCursor } from "../../lib/lists";
import { TextView } from "./TextView";
import "./document.css";

const PAGE = 100;
/** A value of up to this many bytes opens in full. */
const SMALL = 1500;

type Place = { document: DocumentRef; depth: number };

/** JSON of any size. Rust parses it, and the page asks only for the children of what is open. */
export function JsonTree({ document, at = null }: { document: DocumentRef; at?: number | null }) {
  return (
    <div className="json-tree" role="tree" aria-label="JSON" onKeyDown={moveFocus}>
      <Root key={JSON.stringify([document, at])} document={document} at={at} depth={0} />
    </div>
  );
}

function moveFocus(event: KeyboardEvent<HTMLElement>) {
  const rows = [...event.currentTarget.querySelectorAll<HTMLElement>("[role=treeitem]")];
  const index = rows.indexOf(event.target as HTMLElement);
  const next = index < 0 ? undefined : moveCursor(event.key, index, rows.length, 20);
  if (next === undefined) return;
  event.preventDefault();
  rows[next]?.focus();
}

function Root({ at, ...place }: Place & { at: number | null }) {
  const { data, error } = usePage(place.document, at, 0);
  if (!data) return <Waiting error={error?.message} />;
  return <Value {...place} node={{ ...data.node, key: null }} opens={data.node.bytes <= SMALL ? "all" : "self"} />;
}

const usePage = (document: DocumentRef, at: number | null, offset: number) =>
  useCommand("json_page", { document, at, offset, limit: PAGE });

const Waiting = ({ error }: { error?: string | undefined }) => (
  <p className={error ? "tone-error" : "muted"}>{error ?? "Loading…"}</p>
);

type Opens = "all" | "self" | "none";

function Value({
  node,
  opens,
  name = node.key,
  ...place
}: Place & { node: JsonNode; opens: Opens; name?: string | null }) {
  const { document, depth } = place;
  const key = name !== null && <span className={node.key === null ? "muted" : "json-key"}>{name}: </span>;
  if (node.kind === "object" || node.kind === "array") {
    const [brackets, noun] = node.kind === "array" ? ["[]", "item"] : ["{}", "key"];
    if (node.count === 0)
      return (
        <Line
          depth={depth}
          label={
            <>
              {key}
              {brackets}
            </>
          }
        />
      );
    return (
      <Line
        depth={depth}
        label={
          <>
            {key}
            <span className="muted">{node.preview}</span>
          </>
        }
        openLabel={
          <>
            {key}
            {brackets[0]} <span className="muted">{plural(node.count, noun)}</span>
          </>
        }
        initiallyOpen={opens !== "none"}
      >
        <Children document={document} depth={depth + 1} parent={node} from={0} to={node.count} opens={opens} />
      </Line>
    );
  }
  const color = node.kind === "string" || node.kind === "number" ? `json-${node.kind}` : "json-literal";
  const label = (
    <>
      {key}
      <span className={color}>
        {node.preview}
        {node.cut && "…"}
      </span>
    </>
  );
  if (node.kind !== "string" || !(node.cut || node.holdsJson)) return <Line depth={depth} label={label} />;
  const inner = { ...document, strings: [...document.strings, node.at] };
  return (
    <Line
      depth={depth}
      label={label}
      openLabel={
        <>
          {key}
          <span className="muted">
            {node.holdsJson ? "JSON in a string" : "string"}, {formatBytes(node.bytes)}
          </span>
        </>
      }
    >
      {node.holdsJson ? (
        <Root document={inner} at={null} depth={depth + 1} />
      ) : (
        <div className="json-string">
          <TextView document={inner} />
        </div>
      )}
    </Line>
  );
}

type Span = Place & { parent: JsonNode; from: number; to: number; opens: Opens };

/** More than a page of children is folded into ranges, so that any of a million is a few clicks away. */
function Children(span: Span) {
  const { from, to, depth } = span;
  if (to - from <= PAGE) return <Page {...span} />;
  let step = PAGE;
  while (step * PAGE < to - from) step *= PAGE;
  return Array.from({ length: Math.ceil((to - from) / step) }, (_, index) => {
    const start = from + index * step;
    const end = Math.min(start + step, to);
    const label = (
      <span className="muted">
        {formatCount(start)} … {formatCount(end - 1)}
      </span>
    );
    return (
      <Line key={start} depth={depth} label={label} initiallyOpen={start === 0}>
        <Children {...span} from={start} to={end} depth={depth + 1} />
      </Line>
    );
  });
}

function Page({ parent, from, opens, document, depth }: Span) {
  const { data, error } = usePage(document, parent.at, from);
  if (!data) return <Waiting error={error?.message} />;
  const inherited = opens === "all" ? "all" : parent.count <= 4 && depth < 4 ? "self" : "none";
  return data.children.map((node, index) => (
    <Value
      key={node.at}
      document={document}
      depth={depth}
      node={node}
      name={node.key ?? String(from + index)}
      opens={inherited}
    />
  ));
}

type LineProps = {
  depth: number;
  label: ReactNode;
  openLabel?: ReactNode;
  initiallyOpen?: boolean;
  children?: ReactNode;
};

function Line({ depth, label, openLabel = label, initiallyOpen = false, children }: LineProps) {
  const [isOpen, setOpen] = useState(initiallyOpen);
  const onKeyDown = (event: KeyboardEvent) => {
    const open = { ArrowRight: true, ArrowLeft: false, Enter: !isOpen, " ": !isOpen }[event.key];
    if (open === undefined || !children) return;
    event.preventDefault();
    setOpen(open);
  };
  return (
    <>
      <div
        className="json-line"
        role="treeitem"
        aria-level={depth + 1}
        aria-expanded={children ? isOpen : undefined}
        tabIndex={depth === 0 ? 0 : -1}
        onClick={() => children && setOpen(!isOpen)}
        onKeyDown={onKeyDown}
      >
        {isOpen ? openLabel : label}
      </div>
      {isOpen && <div className="json-children">{children}</div>}
    </>
  );
}
