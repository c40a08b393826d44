import { Fragment, useState } from "react";
import { rpc } from "../../backend";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { SIDES } from "../../components/Problems";
import type { ListedFinding, RuleFindings, ServerId } from "../../generated/api";
import { formatCount } from "../../lib/format";
import { selectItem } from "../../state/selection";
import { revealRecord } from "../../state/timeline";
import { attempt } from "../../state/toasts";
import { Link } from "../../widgets/blocks/Link";
import { SeverityIcon } from "../../widgets/FindingMarks";

const SHOWN_AT_FIRST = 3;
const ITEMS_SHOWN = 6;

type Props = { server: ServerId; listed: RuleFindings };

/** All that one rule has found. */
export function RuleCard({ server, listed: { rule, group, severity, total, findings } }: Props) {
  const [isOpen, setOpen] = useState(false);
  const shown = isOpen ? findings : findings.slice(0, SHOWN_AT_FIRST);
  const advice = (found: ListedFinding | undefined) => found && JSON.stringify([found.fix, found.sources]);
  return (
    <section className="rule-card" data-rule={rule} data-severity={severity}>
      <header className="row">
        <SeverityIcon severity={severity} />
        <h3 className="mono truncate">{rule}</h3>
        <span className="muted">{group}</span>
        {total > 1 && <Badge>{formatCount(total)}</Badge>}
        <span className="grow" />
        <Button
          variant="quiet"
          aria-label={`Mute ${rule}`}
          onPress={() => attempt(rpc("rule_mute", { server, rule, muted: true }))}
        >
          Mute
        </Button>
      </header>
      {shown.map((found, at) => (
        <Fragment key={`${found.seq} ${found.place} ${found.message}`}>
          <FoundView server={server} found={found} />
          {advice(found) !== advice(shown[at + 1]) && <Advice found={found} />}
        </Fragment>
      ))}
      {findings.length > SHOWN_AT_FIRST && (
        <p className="rule-more muted">
          <button type="button" className="link" onClick={() => setOpen(!isOpen)}>
            {isOpen ? "Show fewer" : `Show ${formatCount(findings.length - SHOWN_AT_FIRST)} more`}
          </button>
          {isOpen && total > findings.length && ` · merak check --all prints all ${formatCount(total)}`}
        </p>
      )}
    </section>
  );
}

function FoundView({ server, found }: { server: ServerId; found: ListedFinding }) {
  const { message, place, capture, seq, count, side, items, hosts } = found;
  const failing = hosts.filter(({ effect }) => effect === "fails").map(({ host }) => host);
  return (
    <div className="found">
      <p className="prose">{message}</p>
      <p className="found-facts muted">
        <button
          type="button"
          className="found-place mono"
          title="Show the message"
          onClick={() => revealRecord({ capture, seq })}
        >
          {place || `record ${seq}`}
        </button>
        {items.slice(0, ITEMS_SHOWN).map((item) => (
          <button
            key={item.key}
            type="button"
            className="found-item mono truncate"
            title={`Open the ${item.kind}`}
            onClick={() => selectItem({ server, ...item })}
          >
            {item.key}
          </button>
        ))}
        {items.length > ITEMS_SHOWN && <span>and {formatCount(items.length - ITEMS_SHOWN)} more</span>}
        <span>{SIDES[side]}</span>
        {failing.length > 0 && <span>Fails in {failing.join(", ")}</span>}
        {count > 1 && <span className="found-count">{formatCount(count)} times</span>}
      </p>
    </div>
  );
}

function Advice({ found: { fix, sources } }: { found: ListedFinding }) {
  return (
    <div className="found-advice">
      <p className="prose">
        <b>Fix</b> {fix}
      </p>
      <p className="found-facts muted">
        {sources.map(({ title, url }) => (
          <Link key={`${title} ${url}`} href={url ?? ""}>
            {title}
          </Link>
        ))}
      </p>
    </div>
  );
}
