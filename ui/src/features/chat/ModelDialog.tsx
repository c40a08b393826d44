import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { rpc, useCommand } from "../../backend";
import { Button } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Checkbox, Input } from "../../components/Input";
import { Menu } from "../../components/Menu";
import { Setting } from "../../components/Section";
import { Select } from "../../components/Select";
import type { Api, Model, ModelDraft, SavedModel } from "../../generated/api";
import { plural } from "../../lib/format";
import { useOneAtATime } from "../../lib/hooks";
import { changeChatSettings } from "../../state/chat";
import { askFirst } from "../../state/confirmation";
import { editModel, useModelDialog } from "./actions";

const APIS: { value: Api; label: string }[] = [
  { value: "chat", label: "Chat Completions" },
  { value: "responses", label: "OpenAI Responses" },
  { value: "messages", label: "Anthropic Messages" },
];

const BLANK: Model = { id: "", baseUrl: "", api: "chat", textOnly: false, requestFields: null };

const close = () => editModel(null);

const originOf = (address: string) => (URL.canParse(address) ? new URL(address).origin : null);

export function ModelDialog() {
  const { editing } = useModelDialog();
  if (!editing) return null;
  return (
    <Dialog title={editing === "new" ? "Add a model" : `Edit ${editing.name}`} onClose={close}>
      <ModelForm saved={editing === "new" ? undefined : editing} />
    </Dialog>
  );
}

function ModelForm({ saved }: { saved: SavedModel | undefined }) {
  const { data: presets = [] } = useCommand("model_presets", {});
  const [model, setModel] = useState(saved?.model ?? BLANK);
  const [typedName, setTypedName] = useState(saved?.name);
  const [key, setKey] = useState("");
  const name = typedName ?? model.id;
  const keepsKey = saved?.hasKey === true && originOf(saved.model.baseUrl) === originOf(model.baseUrl);
  const draft: ModelDraft = {
    model: {
      ...model,
      id: model.id.trim(),
      baseUrl: model.baseUrl.trim(),
      requestFields: model.requestFields?.trim() || null,
    },
    replaces: saved?.name ?? null,
    key: key.trim() ? { set: key } : "keep",
  };

  const list = useMutation({ mutationFn: () => rpc("model_ids", { draft }) });
  const test = useMutation({ mutationFn: () => rpc("model_test", { draft }) });
  const save = useMutation({
    mutationFn: async () => {
      await rpc("model_save", { name: name.trim(), draft });
      await changeChatSettings(() => ({ model: name.trim() }));
    },
    onSuccess: close,
  });
  const saveOnce = useOneAtATime(() => save.mutateAsync());
  const forgetOutcomes = () => {
    for (const mutation of [test, save]) mutation.reset();
    if (list.isError) list.reset();
  };
  const change = (changes: Partial<Model>) => {
    setModel({ ...model, ...changes });
    forgetOutcomes();
    if (changes.baseUrl !== undefined) list.reset();
  };
  const listModels = () => {
    forgetOutcomes();
    list.mutate(undefined, { onSuccess: ([first = ""]) => setModel((now) => ({ ...now, id: now.id || first })) });
  };
  const failure = save.error ?? test.error ?? list.error;
  const hasAddress = model.baseUrl.trim() !== "";
  const preset = presets.find(({ baseUrl }) => baseUrl === model.baseUrl);

  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        saveOnce();
      }}
    >
      <div className="dialog-body stack model-form">
        <div className="row wrap">
          {presets.map(({ title, baseUrl, api }) => (
            <Button
              key={title}
              aria-pressed={baseUrl === model.baseUrl}
              onPress={() => {
                // A key that was typed for one provider is not for the next.
                setKey("");
                change({ baseUrl, api, id: "" });
              }}
            >
              {title}
            </Button>
          ))}
        </div>
        <Setting name="Address">
          <Input
            aria-label="Address"
            placeholder="Pick one above, or type one that ends in /v1"
            value={model.baseUrl}
            onChange={(baseUrl) => change({ baseUrl })}
          />
        </Setting>
        <Setting name="API">
          <Select label="API" value={model.api} options={APIS} onChange={(api) => change({ api })} />
        </Setting>
        <Setting name="Key">
          <Input
            type="password"
            aria-label="Key"
            placeholder={
              keepsKey
                ? "The saved key stays"
                : preset?.keyVariable
                  ? `Your key for ${preset.title}`
                  : "If the endpoint needs one"
            }
            value={key}
            onChange={(text) => {
              setKey(text);
              forgetOutcomes();
            }}
          />
        </Setting>
        <Setting name="Model">
          <div className="row">
            <Input
              aria-label="Model id"
              placeholder="As the endpoint calls it"
              value={model.id}
              onChange={(id) => change({ id })}
            />
            {list.data && list.data.length > 0 ? (
              <Menu
                label="The endpoint's models"
                actions={[...new Set(list.data)].map((id) => ({ label: id, run: () => change({ id }) }))}
              >
                <Button>Pick from {plural(list.data.length, "model")}</Button>
              </Menu>
            ) : (
              <Button isDisabled={!hasAddress || list.isPending} onPress={listModels}>
                {list.isPending ? "Asking…" : "List its models"}
              </Button>
            )}
          </div>
          {list.data?.length === 0 && <p className="muted setting-note">It lists none. Load a model there first.</p>}
        </Setting>
        <Setting name="Name">
          <Input aria-label="Name" placeholder="What Merak calls it" value={name} onChange={setTypedName} />
        </Setting>
        <Setting name="Requests">
          <Input
            aria-label="Request fields"
            placeholder={'More fields, such as {"temperature":0}'}
            value={model.requestFields ?? ""}
            onChange={(requestFields) => change({ requestFields })}
          />
          <Checkbox checked={model.textOnly} onChange={(textOnly) => change({ textOnly })}>
            Text only: send it no images
          </Checkbox>
        </Setting>
        <p className="prose model-outcome" role="status">
          {failure && <span className="tone-error">{[failure.message, failure.fix].filter(Boolean).join("\n")}</span>}
          {test.isSuccess && <span className="tone-ok">It answers: {test.data || "with no text"}</span>}
          {!failure && !test.isSuccess && (
            <span className="muted">Nothing is contacted until you list its models, test it or send a message.</span>
          )}
        </p>
      </div>
      <footer>
        {saved && (
          <Button variant="danger" onPress={() => askToRemove(saved.name)}>
            Remove
          </Button>
        )}
        <span className="grow" />
        <Button
          isDisabled={!hasAddress || test.isPending}
          onPress={() => {
            forgetOutcomes();
            test.mutate();
          }}
        >
          {test.isPending ? "Testing…" : "Test"}
        </Button>
        <Button variant="primary" type="submit" isDisabled={!hasAddress}>
          Save and use
        </Button>
      </footer>
    </form>
  );
}

function askToRemove(name: string) {
  close();
  const run = () => rpc("model_remove", { name });
  askFirst({
    title: `Remove ${name}?`,
    body: "Its key is forgotten too. The chats stay.",
    action: "Remove",
    danger: true,
    run,
  });
}
