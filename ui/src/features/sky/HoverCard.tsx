import type { ItemTraffic } from "../../generated/api";
import { formatBytes, formatDuration, plural } from "../../lib/format";
import { formatShare } from "../../widgets/cost/format";
import { labelText } from "./labels";
import type { Lens } from "./lenses";
import type { Point } from "./paint/geometry";
import type { Target } from "./picking";
import type { Body, Link } from "./scene";
import { nodeFacts } from "./schemaLook";

type Props = {
  target: Target;
  at: Point;
  canvas: HTMLElement;
  traffic: Map<string, ItemTraffic> | undefined;
  lens: Lens | undefined;
};

export function HoverCard({ target, at, canvas, traffic, lens }: Props) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const place = {
    ...(at.x < width / 2 ? { left: at.x + 16 } : { right: width - at.x + 16 }),
    ...(at.y < height / 2 ? { top: at.y + 14 } : { bottom: height - at.y + 14 }),
  };
  return (
    <div className="tooltip sky-card" role="tooltip" style={place}>
      {target.type === "star" && (
        <StarFacts
          body={target.body}
          traffic={traffic?.get(target.body.id)}
          seen={lens?.marks.get(target.body)?.category.name}
        />
      )}
      {target.type === "link" && <LinkFacts link={target.link} />}
      {target.type === "node" && (
        <>
          <strong className="mono">{target.node.label}</strong>
          <p className="muted prose">{nodeFacts(target.node, target.nodes).join("\n")}</p>
        </>
      )}
    </div>
  );
}

function StarFacts({
  body,
  traffic,
  seen,
}: {
  body: Body;
  traffic: ItemTraffic | undefined;
  seen: string | undefined;
}) {
  return (
    <>
      <strong className="mono">{labelText(body.name)}</strong>
      <p className="muted">
        <span style={{ color: body.color }}>{body.serverName}</span> · {body.app ? "app" : body.kind} ·{" "}
        {plural(body.tokens, "token")}
        {seen && ` · ${seen}`}
      </p>
      {body.summary && <p>{body.summary}</p>}
      {traffic && (
        <p className="muted">
          {plural(traffic.calls, "call")}
          {traffic.ended > 0 && `, on average ${formatDuration(traffic.latency)} and ${formatBytes(traffic.bytes)}`}
          {traffic.pending > 0 && ` · ${traffic.pending} in flight`}
          {traffic.failures > 0 && <span className="tone-error"> · {traffic.failures} failed</span>}
        </p>
      )}
      {body.findings.length > 0 && (
        <p className={`tone-${body.isFaulty ? "error" : "warning"} prose`}>{body.findings.join("\n")}</p>
      )}
    </>
  );
}

function LinkFacts({ link: { from, to, relation, likeness, words } }: { link: Link }) {
  const [title, reason] = {
    alike: [`${formatShare(likeness)} alike`, "Both speak of"],
    parameters: ["Shared parameters", "Both take"],
    feeds: ["Output fits input", "The first returns what the second needs as"],
    mayFeed: ["A guess from names and descriptions", "The first may return what the second needs as"],
    fed: ["Seen in the calls on the timeline", "A value that the first returned went to the second as"],
    app: ["A tool and its app", ""],
  }[relation];
  return (
    <>
      <strong>{title}</strong>
      <p className="mono">
        {labelText(from.name)} {relation === "alike" || relation === "parameters" ? "·" : "→"} {labelText(to.name)}
      </p>
      {words.length > 0 && (
        <p className="muted">
          {reason} {words.slice(0, 8).map(labelText).join(", ")}
        </p>
      )}
    </>
  );
}
