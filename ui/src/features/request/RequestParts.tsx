import { rpc, useCommand } from "../../backend";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Checkbox } from "../../components/Input";
import { JsonEditor } from "../../components/JsonEditor";
import { Section } from "../../components/Section";
import type { CallView, ItemRef, ServerView } from "../../generated/api";
import { formatClock, plural } from "../../lib/format";
import { serverDeclares } from "../../state/capabilities";
import { attempt } from "../../state/toasts";
import type { useExtras } from "./extras";

type Extras = ReturnType<typeof useExtras>;

export function MetaEditor({ metaText, setMetaText }: Extras) {
  return (
    <div className="stack tight">
      <JsonEditor label="_meta as JSON" value={metaText} onChange={setMetaText} />
      <p className="field-help">These fields join the request's _meta, and replace Merak's own of the same name.</p>
    </div>
  );
}

export function TaskChoice({ taskSupport, asTask, setWantsTask }: Extras) {
  if (taskSupport === "required") return <Badge>runs as a task</Badge>;
  return (
    taskSupport === "optional" && (
      <Checkbox checked={asTask} onChange={setWantsTask}>
        As a task
      </Checkbox>
    )
  );
}

/** The URI that reading this item asks for: a resource's own, or a template's as it is filled in. */
export function useUri(item: ItemRef, json: string | undefined, isConnected: boolean) {
  const input = item.kind === "template" && json !== undefined && isConnected ? { item, variables: json } : null;
  const { data, error } = useCommand("template_expand", input, [], { keepPrevious: true, gcTime: 0 });
  return { uri: item.kind === "resource" ? item.key : data, error };
}

export function UriPreview({ uri, error }: ReturnType<typeof useUri>) {
  if (error) return <p className="item-problem tone-error">{error.message}</p>;
  return (
    <p className="uri-preview muted prose">
      Reads <code>{uri}</code>
    </p>
  );
}

const subscribe = (server: ServerView, uri: string, wanted: boolean) =>
  attempt(rpc("subscription_set", { server: server.id, uri, wanted }));

export function Subscribe({ server, uri, call }: { server: ServerView; uri: string; call: CallView | undefined }) {
  if (!serverDeclares(server, "resources", "subscribe")) return null;
  const subscription = server.subscriptions.find((known) => known.uri === uri);
  const isStale = (subscription?.updated ?? 0) > (call?.startedAt ?? 0);
  return (
    <>
      {subscription && (
        <span role="status">
          <Badge tone={isStale ? "warning" : "ok"} title={plural(subscription.updates, "update")}>
            {isStale ? "changed" : "watching"}
          </Badge>
        </span>
      )}
      <Button onPress={() => subscribe(server, uri, !subscription)}>
        {subscription ? "Unsubscribe" : "Subscribe"}
      </Button>
    </>
  );
}

export function Subscriptions({ server }: { server: ServerView }) {
  if (server.subscriptions.length === 0) return null;
  return (
    <Section title="Subscriptions">
      {server.subscriptions.map(({ uri, updates, updated }) => (
        <p key={uri} className="row">
          <code className="grow truncate">{uri}</code>
          <span className="muted setting-note" title={updated === null ? undefined : `Last at ${formatClock(updated)}`}>
            {plural(updates, "update")}
          </span>
          <Button variant="quiet" aria-label={`Unsubscribe from ${uri}`} onPress={() => subscribe(server, uri, false)}>
            End
          </Button>
        </p>
      ))}
    </Section>
  );
}
