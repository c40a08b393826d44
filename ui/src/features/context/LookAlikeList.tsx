import { nameOf, useCommand, useServers } from "../../backend";
import type { ToolName } from "../../generated/api";
import { formatCount } from "../../lib/format";
import { serverColor } from "../../lib/theme";
import { useLikenessVersion } from "../../state/embeddings";
import { selectItem } from "../../state/selection";
import { formatShare } from "../../widgets/cost/format";
import { LikenessNote } from "../../widgets/LikenessNote";

export function LookAlikeList() {
  const found = useCommand("look_alikes", {}, [], { version: useLikenessVersion(), keepPrevious: true }).data;
  const servers = useServers();
  if (!found) return null;
  const link = ({ server, name }: ToolName, text: string) => (
    <button
      key={`${server} ${name}`}
      type="button"
      className="mono truncate"
      style={{ color: serverColor(servers.find(({ id }) => id === server)?.color ?? 0) }}
      title={`${name} on ${nameOf(servers, server)}`}
      onClick={() => selectItem({ server, kind: "tool", key: name })}
    >
      {text}
    </button>
  );
  return (
    <div className="context-lists">
      <section className="look-alikes">
        <header className="row wrap">
          <h3 className="eyebrow">Tools that a model could confuse</h3>
          <LikenessNote method={found.method} />
        </header>
        {found.pairs.length === 0 && <p className="muted">None: each tool reads differently from the rest.</p>}
        <ul>
          {found.pairs.map(({ tools: [first, second], likeness, words }) => (
            <li key={JSON.stringify([first, second])} className="row">
              <span className="mono" title={words.length ? `Both speak of ${words.join(", ")}` : undefined}>
                {formatShare(likeness)}
              </span>
              {link(first, first.name)}
              <span className="muted">and</span>
              {link(second, second.name)}
            </li>
          ))}
        </ul>
        <More count={found.morePairs} />
      </section>
      <section className="equal-names">
        <h3 className="eyebrow">Equal names across servers</h3>
        {found.equalNames.length === 0 && <p className="muted">None.</p>}
        <ul>
          {found.equalNames.map(({ name, servers: owners }) => (
            <li key={name} className="row">
              <span className="mono truncate">{name}</span>
              <span className="muted">on</span>
              {owners.map((server) => link({ server, name }, nameOf(servers, server)))}
            </li>
          ))}
        </ul>
        <More count={found.moreEqualNames} />
      </section>
    </div>
  );
}

const More = ({ count }: { count: number }) => count > 0 && <p className="muted">And {formatCount(count)} more.</p>;
