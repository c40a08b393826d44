import { useState } from "react";
import { rpc, useItem, useServer } from "../../../backend";
import { Button } from "../../../components/Button";
import { CallHistory } from "../../../features/call-history/CallHistory";
import { Hints } from "../../../features/catalog/Hints";
import { ItemFindings } from "../../../features/findings/Summaries";
import { CopyCall } from "../../../features/hosts/CopyCall";
import { useExtras } from "../../../features/request/extras";
import { Subscribe, TaskChoice, UriPreview, useUri } from "../../../features/request/RequestParts";
import { RestartNote } from "../../../features/restart-on-save/RestartNote";
import { OutdatedNote } from "../../../features/servers/OutdatedNote";
import type { ItemDetail, ItemKind, ItemRef, ServerView } from "../../../generated/api";
import { useLastDefined } from "../../../lib/hooks";
import { useCallHistory, useShownCall } from "../../../state/calls";
import { itemId, useSelection } from "../../../state/selection";
import { connect, isReachable, restartVerb } from "../../../state/servers";
import { attempt } from "../../../state/toasts";
import { ItemCost } from "../../../widgets/cost/Costs";
import { useSchemaProblems } from "../../../widgets/form/problems";
import { useArguments } from "../../../widgets/form/useArguments";
import { CallResult } from "../call/CallResult";
import { RunButton } from "../call/RunButton";
import { ArgumentTabs, Preview, SchemaVerdict, useItemTab } from "./ArgumentTabs";
import { NothingSelected } from "./NothingSelected";
import "./item.css";

const VERBS: Record<ItemKind, string> = { tool: "Run", resource: "Read", template: "Read", prompt: "Get" };

/** The selected tool, resource or prompt, with its form and its latest result. */
export function ItemPane() {
  const item = useSelection((selection) => selection.item);
  const server = useServer(item?.server ?? null);
  if (!item || !server) return <NothingSelected />;
  return <Item key={itemId(item)} item={item} server={server} />;
}

function Item({ item, server }: { item: ItemRef; server: ServerView }) {
  const { data, error } = useItem(item);
  // The form and the result stay while the server is down or lists anew.
  const detail = useLastDefined(data);
  const call = useShownCall(item);
  const history = useCallHistory(item);
  const [tab] = useItemTab();
  const args = useArguments(item, detail?.inputSchema ?? null, history.data?.[0]?.arguments);
  const verdict = useSchemaProblems(item.kind === "tool" ? (detail?.inputSchema ?? null) : null, args.json);
  const verb = VERBS[item.kind];
  const isConnected = isReachable(server);
  const more = useExtras(item, server, detail);
  const address = useUri(item, args.json, isConnected);

  // The form waits for the arguments that were last sent, or typing could begin without them.
  if (!detail || history.isPending) {
    return (
      <div className="detail">
        <h2 className="detail-title">{item.key}</h2>
        <Offline server={server} />
        {isConnected && error && (
          <p className="muted">
            {server.name} does not list this {item.kind}.
          </p>
        )}
        {call && <CallResult call={call} hint="" />}
      </div>
    );
  }
  const { json } = args;
  const { extras } = more;
  const problem = args.problem ?? more.problem;
  const start =
    isConnected && json !== undefined && extras
      ? () => rpc("call_start", { item, arguments: json, extras })
      : undefined;
  return (
    <div className="detail item">
      <Header item={item} detail={detail} />
      <RestartNote server={server} beside={item} />
      <ArgumentTabs {...{ item, server, detail, args, more, verdict }} />
      {tab !== "schema" && (
        <>
          {problem !== undefined && (
            <p className="item-problem tone-error" role="alert">
              {problem}
            </p>
          )}
          {item.kind === "template"
            ? (address.uri || address.error) && <UriPreview {...address} />
            : tab === "form" && json !== undefined && detail.inputSchema && <Preview json={json} />}
          {isConnected ? (
            <RunButton label={verdict.problems.length > 0 ? `${verb} anyway` : verb} call={call} start={start}>
              <TaskChoice {...more} />
              {address.uri && <Subscribe server={server} uri={address.uri} call={call} />}
              <CopyCall item={item} json={json} extras={extras} />
            </RunButton>
          ) : (
            <Offline server={server} />
          )}
          <div className="item-notes">
            <OutdatedNote server={server} />
            {problem === undefined && <SchemaVerdict {...verdict} />}
            <ItemFindings item={item} />
          </div>
          <CallResult
            call={call}
            hint={`Press ${verb}, and the reply shows here.`}
            history={<CallHistory item={item} />}
            typedArguments={json}
            filledAt={args.filledAt}
          />
        </>
      )}
    </div>
  );
}

function Header({ item, detail: { summary } }: { item: ItemRef; detail: ItemDetail }) {
  const [isUnfolded, setUnfolded] = useState(false);
  return (
    <header className="item-header">
      <div className="row wrap">
        <h2 className="detail-title">{summary.name}</h2>
        <span className="item-cost">
          <ItemCost item={item} badge />
        </span>
        <Hints item={summary} />
      </div>
      {summary.key !== summary.name && <p className="mono muted prose">{summary.key}</p>}
      {summary.description && (
        <button
          type="button"
          className="item-description"
          aria-expanded={isUnfolded}
          onClick={() => setUnfolded(!isUnfolded)}
        >
          <span className="muted prose">{summary.description}</span>
        </button>
      )}
      {summary.problem && (
        <p className="problem prose" data-severity="error">
          {summary.problem}
        </p>
      )}
    </header>
  );
}

function Offline({ server }: { server: ServerView }) {
  if (server.observed) return <p className="muted">Merak only watches {server.name}. Its calls are on the timeline.</p>;
  if (server.state === "connected") return null;
  if (server.state === "connecting") return <p className="muted">Connecting to {server.name}…</p>;
  const hasFailed = server.state === "failed";
  return (
    <div className="row">
      <Button variant="primary" onPress={() => attempt(connect(server.id))}>
        {hasFailed ? restartVerb(server) : "Connect"}
      </Button>
      <span className={hasFailed ? "tone-error truncate" : "muted truncate"}>
        {server.name} {hasFailed ? "has failed" : "is not connected"}
      </span>
      {hasFailed && (
        <Button variant="quiet" onPress={() => useSelection.setState({ detail: "server" })}>
          See why
        </Button>
      )}
    </div>
  );
}
