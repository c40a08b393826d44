import { useState } from "react";
import { rpc, useCalls, useItem, useServer } from "../../backend";
import { Button } from "../../components/Button";
import { Disclosure } from "../../components/Disclosure";
import { Empty } from "../../components/Empty";
import { JsonEditor } from "../../components/JsonEditor";
import { JsonText } from "../../components/JsonText";
import { Tabs } from "../../components/Tabs";
import type { ItemDetail, ItemKind, ItemRef, ServerView } from "../../generated/api";
import { useLastDefined } from "../../lib/hooks";
import { indentJson } from "../../lib/json";
import { itemId, sameItem, useSelection } from "../../state/selection";
import { attempt } from "../../state/toasts";
import { useViewState } from "../../state/viewState";
import { Hints } from "../catalog/Hints";
import { ItemCost } from "../cost/ItemCost";
import { ItemFindings } from "../findings/Marks";
import { Form } from "../form/Form";
import { useArguments } from "../form/useArguments";
import { CopyCall } from "../hosts/CopyCall";
import { Completions } from "../request/Completions";
import { useExtras } from "../request/extras";
import { MetaEditor, Subscribe, TaskChoice, UriPreview, useUri } from "../request/RequestParts";
import { CallResult } from "../result/CallResult";
import { RunButton } from "../result/RunButton";
import { connect, isReachable } from "../servers/actions";
import { SchemaTab } from "./SchemaTab";
import "./item.css";

const TABS = [
  { id: "form", label: "Form" },
  { id: "json", label: "JSON" },
  { id: "meta", label: "_meta" },
  { id: "schema", label: "Schema" },
] as const;

const VERBS: Record<ItemKind, string> = { tool: "Run", resource: "Read", template: "Read", prompt: "Get" };

/** The selected tool, resource or prompt, with its form and its latest result. */
export function ItemPane() {
  const item = useSelection((selection) => selection.item);
  const server = useServer(item?.server ?? null);
  if (!item || !server)
    return <Empty title="Nothing selected">Pick a tool, a resource or a prompt from the list or the sky.</Empty>;
  return <Item key={itemId(item)} item={item} server={server} />;
}

function Item({ item, server }: { item: ItemRef; server: ServerView }) {
  const { data, error } = useItem(item);
  // The form and the result stay while the server is down or lists anew.
  const detail = useLastDefined(data);
  const call = useCalls().findLast((call) => sameItem(call.item, item));
  const [tab, setTab] = useViewState<(typeof TABS)[number]["id"]>("item-tab", "form");
  const args = useArguments(item, detail?.inputSchema ?? null);
  const verb = VERBS[item.kind];
  const isConnected = isReachable(server);
  const more = useExtras(item, server, detail);
  const address = useUri(item, args.json, isConnected);

  if (!detail) {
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
      ? () => rpc("call_start_with", { item, arguments: json, extras })
      : undefined;
  const tabs = TABS.map((tab) => (tab.id === "meta" && extras?.meta !== null ? { ...tab, label: "_meta •" } : tab));
  return (
    <div className="detail item">
      <Header item={item} detail={detail} />
      <Tabs
        label="Arguments"
        className={tab === "schema" ? "item-schema" : "item-arguments"}
        tabs={tabs}
        value={tab}
        onChange={setTab}
        aside={
          (tab === "form" || tab === "json") &&
          args.isEdited && (
            <Button variant="quiet" onPress={args.reset}>
              Reset
            </Button>
          )
        }
      >
        {tab === "schema" && <SchemaTab item={item} detail={detail} />}
        {tab === "json" && <JsonEditor label="Arguments as JSON" value={args.text} onChange={args.setText} />}
        {tab === "meta" && <MetaEditor {...more} />}
        {tab === "form" && args.draft && (
          <Completions server={server} item={item} json={json}>
            <Form shape={args.shape} draft={args.draft} onChange={args.setDraft} />
          </Completions>
        )}
        {tab === "form" && !args.draft && (
          <Empty title="The JSON has an error" action={<Button onPress={() => setTab("json")}>Mend the JSON</Button>}>
            The form comes back once it is mended or reset.
          </Empty>
        )}
      </Tabs>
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
            <RunButton label={verb} call={call} start={start}>
              <TaskChoice {...more} />
              {address.uri && <Subscribe server={server} uri={address.uri} call={call} />}
              <CopyCall item={item} json={json} extras={extras} />
            </RunButton>
          ) : (
            <Offline server={server} />
          )}
          <ItemFindings item={item} />
          <CallResult call={call} hint={`Press ${verb}, and the reply shows here.`} />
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
        <Hints item={summary} />
        <ItemCost item={item} badge />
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

const MAX_PREVIEW = 4000;

function Preview({ json }: { json: string }) {
  return (
    <div className="item-preview">
      <Disclosure
        label={
          <>
            Sends <code className="truncate">{json.slice(0, 200)}</code>
          </>
        }
      >
        <pre className="well">
          <JsonText text={indentJson(json.slice(0, MAX_PREVIEW))} />
          {json.length > MAX_PREVIEW && "…"}
        </pre>
      </Disclosure>
    </div>
  );
}

function Offline({ server }: { server: ServerView }) {
  if (server.watching) return <p className="muted">Merak only watches {server.name}. Its calls are on the timeline.</p>;
  if (server.state === "connected") return null;
  if (server.state === "connecting") return <p className="muted">Connecting to {server.name}…</p>;
  const hasFailed = server.state === "failed";
  return (
    <div className="row">
      <Button variant="primary" onPress={() => attempt(connect(server.name))}>
        {hasFailed ? "Restart" : "Connect"}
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
