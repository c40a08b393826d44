import { ArchiveRestore, BookmarkPlus, Sparkles, Undo2 } from "lucide-react";
import { useCommand } from "../../../backend";
import { Button, IconButton } from "../../../components/Button";
import { Disclosure } from "../../../components/Disclosure";
import { Empty } from "../../../components/Empty";
import { JsonEditor } from "../../../components/JsonEditor";
import { JsonText } from "../../../components/JsonText";
import { Tabs } from "../../../components/Tabs";
import { Completions } from "../../../features/request/Completions";
import type { useExtras } from "../../../features/request/extras";
import { MetaEditor } from "../../../features/request/RequestParts";
import type { ItemDetail, ItemRef, ServerView } from "../../../generated/api";
import { MODIFIER } from "../../../lib/hooks";
import { indentJson } from "../../../lib/json";
import { usePaletteAction, useShortcutAction } from "../../../state/palette";
import { saveCall } from "../../../state/savedCalls";
import { useViewState } from "../../../state/viewState";
import { marksOf, suggest } from "../../../widgets/form/completion";
import { EarlierValues } from "../../../widgets/form/EarlierValues";
import { Form } from "../../../widgets/form/Form";
import { describeSchemaProblem, SchemaProblems, type useSchemaProblems } from "../../../widgets/form/problems";
import type { useArguments } from "../../../widgets/form/useArguments";
import { SchemaTab } from "./SchemaTab";

const TABS = [
  { id: "form", label: "Form" },
  { id: "json", label: "JSON" },
  { id: "meta", label: "_meta" },
  { id: "schema", label: "Schema" },
] as const;

export const useItemTab = () => useViewState<(typeof TABS)[number]["id"]>("item-tab", "form");

type Verdict = ReturnType<typeof useSchemaProblems>;

type Props = {
  item: ItemRef;
  server: ServerView;
  detail: ItemDetail;
  args: ReturnType<typeof useArguments>;
  more: ReturnType<typeof useExtras>;
  verdict: Verdict;
};

/** An item's arguments as a form or as JSON, its `_meta`, and its schema. */
export function ArgumentTabs({ item, server, detail, args, more, verdict: { problems } }: Props) {
  const [tab, setTab] = useItemTab();
  const { json } = args;
  const { extras } = more;
  const earlier = useCommand("earlier_values", { server: item.server }, ["calls"]).data;
  const save = json !== undefined && extras ? () => saveCall(item, json, extras.meta) : undefined;
  const fillExample = (detail.inputSchema && args.fillExample) || undefined;
  useShortcutAction("Fill in an example", "Mod+e", fillExample);
  useShortcutAction("Save this call…", "Mod+s", save);
  usePaletteAction("Reset the arguments", args.isEdited ? args.reset : undefined);
  return (
    <Tabs
      label="Arguments"
      className={tab === "schema" ? "item-schema" : "item-arguments"}
      tabs={TABS.map((tab) => (tab.id === "meta" && extras?.meta !== null ? { ...tab, label: "_meta •" } : tab))}
      value={tab}
      onChange={setTab}
      aside={
        (tab === "form" || tab === "json") && (
          <>
            {args.bringBackDraft && (
              <IconButton icon={ArchiveRestore} label="Back to what you typed" onPress={args.bringBackDraft} />
            )}
            {args.isEdited && <IconButton icon={Undo2} label="Reset" onPress={args.reset} />}
            {fillExample && (
              <IconButton icon={Sparkles} label={`Fill in an example (${MODIFIER} E)`} onPress={fillExample} />
            )}
            {save && <IconButton icon={BookmarkPlus} label={`Save this call (${MODIFIER} S)`} onPress={save} />}
          </>
        )
      }
    >
      {tab === "schema" && <SchemaTab item={item} detail={detail} />}
      {tab === "json" && (
        <JsonEditor
          label="Arguments as JSON"
          value={args.text}
          onChange={args.setText}
          suggest={(text, position) => suggest(args.shape, text, position)}
          marks={marksOf(args.text, problems)}
        />
      )}
      {tab === "meta" && <MetaEditor {...more} />}
      {tab === "form" && args.draft && (
        <Completions server={server} item={item} json={json}>
          <SchemaProblems value={problems}>
            <EarlierValues value={earlier}>
              <Form shape={args.shape} draft={args.draft} onChange={args.setDraft} />
            </EarlierValues>
          </SchemaProblems>
        </Completions>
      )}
      {tab === "form" && !args.draft && (
        <Empty title="The JSON has an error" action={<Button onPress={() => setTab("json")}>Mend the JSON</Button>}>
          The form comes back once it is mended or reset.
        </Empty>
      )}
    </Tabs>
  );
}

/** The first place where the arguments break the schema, which may be out of sight in the form. */
export function SchemaVerdict({ problems, unchecked }: Verdict) {
  const [first] = problems;
  if (unchecked !== undefined) {
    return (
      <p className="item-verdict muted truncate" title={unchecked}>
        Not checked against the schema: {unchecked}
      </p>
    );
  }
  return (
    first && (
      <p className="item-verdict row tone-warning" role="status" title={problems.map(describeSchemaProblem).join("\n")}>
        <span className="truncate">{describeSchemaProblem(first)}</span>
        {problems.length > 1 && <span className="muted">and {problems.length - 1} more</span>}
      </p>
    )
  );
}

const MAX_PREVIEW = 4000;

export function Preview({ json }: { json: string }) {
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
