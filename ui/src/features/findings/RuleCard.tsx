import { Fragment, useState } from "react";
import { rpc } from "../../backend";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { SIDES } from "../../components/Problems";
import type { Found, RuleFindings } from "../../generated/api";
import { formatCount } from "../../lib/format";
import { selectItem } from "../../state/selection";
import { attempt } from "../../state/toasts";
import { Link } from "../result/Link";
import { revealRecord } from "../timeline/actions";
import { SeverityIcon } from "./Marks";

const SHOWN_AT_FIRST = 3;

type Props = { server: string; capture: string; listed: RuleFindings };

/** All that one rule has found. */
export function RuleCard({ server, capture, listed: { rule, group, severity, total, findings } }: Props) {
  const [isOpen, setOpen] = useState(false);
  const shown = isOpen ? findings : findings.slice(0, SHOWN_AT_FIRST);
  const advice = (found: Found | undefined) => found && JSON.stringify([found.fix, found.sources]);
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
          <FoundView server={server} capture={capture} found={found} />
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

function FoundView({ server, capture, found }: { server: string; capture: string; found: Found }) {
  const { message, place, seq, count, side, items } = found;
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
        {items.map((item) => (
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
        <span>{SIDES[side]}</span>
        {count > 1 && <span className="found-count">{formatCount(count)} times</span>}
      </p>
    </div>
  );
}

function Advice({ found: { fix, sources } }: { found: Found }) {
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
