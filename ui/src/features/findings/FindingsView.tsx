import { useState } from "react";
import { rpc, useCommand } from "../../backend";
import { Button } from "../../components/Button";
import { Disclosure } from "../../components/Disclosure";
import { Empty } from "../../components/Empty";
import { FailureCard } from "../../components/Problems";
import type { FindingTally, MutedRule, ServerId } from "../../generated/api";
import { formatDay, plural } from "../../lib/format";
import { useFindings, useTallies } from "../../state/findings";
import { selectServer, useSelection } from "../../state/selection";
import { attempt } from "../../state/toasts";
import { ChangeList, summarizeChanges } from "../../widgets/changes/ChangeList";
import { ServerName } from "../../widgets/ServerName";
import { Checks } from "./Checks";
import { HostVerdicts } from "./HostVerdicts";
import { RuleCard } from "./RuleCard";
import { describeTally, TallyBadge } from "./Summaries";
import "./findings.css";

/** The findings of the selected server, or of the first that has been connected. */
export function FindingsView() {
  const tallies = useTallies();
  const selected = useSelection((selection) => selection.server);
  const tally = tallies.find(({ server }) => server === selected) ?? tallies[0];
  if (!tally) {
    return (
      <Empty title="Nothing to check yet">
        Connect a server, tap a host or open a capture. What is wrong shows here, with the hosts that it troubles.
      </Empty>
    );
  }
  return (
    <div className="findings-view">
      <header className="row wrap">
        {tallies.map((each) => (
          <button
            key={each.server}
            type="button"
            className="findings-server row"
            aria-pressed={each === tally}
            onClick={() => selectServer(each.server)}
          >
            <span className="truncate">
              <ServerName server={each.server} />
            </span>
            <TallyBadge tallies={[each]} />
          </button>
        ))}
        <span className="grow" />
        <span className="findings-tally muted" role="status">
          {describeTally(tally)}
        </span>
      </header>
      <OfServer key={tally.server} tally={tally} />
    </div>
  );
}

function OfServer({ tally }: { tally: FindingTally }) {
  const { server } = tally;
  const [host, setHost] = useState<string | null>(null);
  const { data, error } = useFindings(tally, host);
  if (error) return <FailureCard failure={error} />;
  if (!data) return <p className="muted">Reading the traffic…</p>;
  return (
    <>
      <HostVerdicts hosts={data.hosts} chosen={host} onChoose={setHost} />
      <Checks tally={tally} checks={data.checks} host={host} />
      <Changes server={server} />
      {host && (
        <p className="row muted">
          {data.rules.length > 0 ? `Only what troubles ${host}.` : `Nothing here is known to trouble ${host}.`}
          <button type="button" className="link" onClick={() => setHost(null)}>
            Show all
          </button>
        </p>
      )}
      {data.rules.map((listed) => (
        <RuleCard key={listed.rule} server={server} listed={listed} />
      ))}
      {data.rules.length === 0 && !host && (
        <Empty title={data.muted.length > 0 ? "Nothing but what is muted" : "Nothing found so far"}>
          Check probes the server and calls no tool. Results are checked as they come, so run the tools that you care
          about.
        </Empty>
      )}
      <Muted server={server} muted={data.muted} />
    </>
  );
}

function Changes({ server }: { server: ServerId }) {
  const { data } = useCommand("changes_since", { server }, ["servers"]);
  if (!data) return null;
  const label = `Since the last connection (${formatDay(data.since)}): ${summarizeChanges(data.diff)}`;
  return (
    <section className="changes-since" data-breaking={data.diff.breaking > 0}>
      {data.diff.changes.length === 0 ? (
        <p className="muted">{label}</p>
      ) : (
        <Disclosure
          key={data.since}
          label={<span className="truncate">{label}</span>}
          initiallyOpen={data.diff.changes.length <= 5}
        >
          <ChangeList server={server} diff={data.diff} />
        </Disclosure>
      )}
    </section>
  );
}

function Muted({ server, muted }: { server: ServerId; muted: MutedRule[] }) {
  if (muted.length === 0) return null;
  return (
    <section className="muted-rules">
      <h3 className="eyebrow">
        Muted for <ServerName server={server} />
      </h3>
      {muted.map(({ rule, findings }) => (
        <div key={rule} className="row">
          <code>{rule}</code>
          <span className="grow muted">{plural(findings, "finding")}</span>
          <Button
            variant="quiet"
            aria-label={`Unmute ${rule}`}
            onPress={() => attempt(rpc("rule_mute", { server, rule, muted: false }))}
          >
            Unmute
          </Button>
        </div>
      ))}
    </section>
  );
}
