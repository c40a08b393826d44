import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { pickPath, rpc, toFailure, useCommand } from "../../backend";
import { Button } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Empty } from "../../components/Empty";
import { TextArea } from "../../components/Input";
import { Select } from "../../components/Select";
import { Tabs } from "../../components/Tabs";
import type { ConfigSource, Host } from "../../generated/api";
import { plural } from "../../lib/format";
import { useSettled } from "../../lib/hooks";
import { closeHostDialogs, hostOptions, importFrom, useHosts } from "../../state/hosts";
import { selectServer } from "../../state/selection";
import { attempt, showToast } from "../../state/toasts";
import { type Choice, ConfigList, isPicked } from "./ConfigList";

const TABS = [
  { id: "usual", label: "On this machine" },
  { id: "files", label: "From a file" },
  { id: "text", label: "Paste" },
] as const;

const BLANK: Record<ConfigSource["type"], ConfigSource> = {
  usual: { type: "usual" },
  files: { type: "files", paths: [] },
  text: { type: "text", text: "" },
};

const EXAMPLE = '{ "mcpServers": { "demo": { "command": "node", "args": ["server.js"] } } }';

const chooseFile = () =>
  attempt(pickPath("file").then((path) => path !== null && importFrom({ type: "files", paths: [path] })));

const isBlank = (source: ConfigSource) =>
  (source.type === "files" && source.paths.length === 0) || (source.type === "text" && !source.text.trim());

export function ImportDialog({ source: opened }: { source: ConfigSource }) {
  const hosts = useHosts();
  const [text, setText] = useState("");
  const [rules, setRules] = useState<Host | "auto">("auto");
  const [choices, setChoices] = useState<Record<string, Choice>>({});
  const settled = useSettled(text, 200);
  const source: ConfigSource = opened.type === "text" ? { type: "text", text: settled } : opened;
  const host = rules === "auto" || source.type === "usual" ? null : rules;
  // Each opening reads the files again.
  const [version] = useState(Date.now);
  const input = isBlank(source) ? null : { source, host };
  const { data: configs, error, isFetching } = useCommand("host_configs", input, ["servers"], { version, gcTime: 0 });
  const picked = configs?.flatMap(({ entries }) => entries).filter((entry) => isPicked(entry, choices[entry.id])) ?? [];

  const save = useMutation({
    mutationFn: () =>
      rpc("host_import", {
        source,
        host,
        picked: picked.map(({ id }) => ({ id, answers: choices[id]?.answers ?? {} })),
      }),
    onSuccess: (outcomes) => {
      const imported = outcomes.flatMap(({ server }) => server ?? []);
      if (imported[0] !== undefined) selectServer(imported[0]);
      if (imported.length === outcomes.length) {
        showToast({ severity: "info", message: `Imported ${plural(imported.length, "server")}. None was started.` });
        return closeHostDialogs();
      }
      const after = outcomes.map(({ id, name, failure }) => [id, { ...choices[id], savedAs: name, failure }]);
      setChoices({ ...choices, ...Object.fromEntries(after) });
    },
  });
  const failure = save.error ? toFailure(save.error) : error;
  const refused = save.data?.filter((outcome) => outcome.failure).length ?? 0;
  const problem = failure?.message ?? (refused > 0 && `${plural(refused, "server")} could not be imported.`);
  const isReady = picked.length > 0 && text === settled && !save.isPending;

  return (
    <Dialog title="Import servers" onClose={closeHostDialogs}>
      <form
        onChange={() => save.isPending || save.reset()}
        onSubmit={(event) => {
          event.preventDefault();
          if (isReady) save.mutate();
        }}
      >
        <Tabs
          label="Source"
          className="import"
          tabs={TABS}
          value={source.type}
          onChange={(id) => importFrom(BLANK[id])}
        >
          <div className="dialog-body stack">
            {source.type === "text" && (
              <TextArea autoFocus aria-label="Config snippet" placeholder={EXAMPLE} value={text} onChange={setText} />
            )}
            {source.type !== "usual" && input && (
              <div className="row">
                <Select
                  label="Read as"
                  inlineLabel
                  value={rules}
                  options={[{ value: "auto", label: "whichever host fits" }, ...hostOptions(hosts)]}
                  onChange={setRules}
                />
                {source.type === "files" && <Button onPress={chooseFile}>Choose another file…</Button>}
              </div>
            )}
            {configs && configs.length > 0 ? (
              <ConfigList configs={configs} choices={choices} onChange={setChoices} />
            ) : (
              <Nothing source={source} isReading={isFetching} />
            )}
          </div>
        </Tabs>
        <footer>
          <p className={problem ? "grow tone-error" : "grow muted"} role="status">
            {problem || "Importing starts nothing and changes no host's file."}
          </p>
          <Button variant="primary" type="submit" isDisabled={!isReady}>
            {picked.length > 0 ? `Import ${plural(picked.length, "server")}` : "Import"}
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}

function Nothing({ source, isReading }: { source: ConfigSource; isReading: boolean }) {
  const choose = <Button onPress={chooseFile}>Choose a file…</Button>;
  if (isReading) return <Empty title="Reading…" />;
  if (source.type === "text")
    return <Empty title="Paste a config">A whole file or one server's entry, as JSON, TOML or YAML.</Empty>;
  return source.type === "files" ? (
    <Empty title="Drop a config on the window" action={choose}>
      Such as a project's .mcp.json, .vscode/mcp.json or .cursor/mcp.json.
    </Empty>
  ) : (
    <Empty title="No host has servers in its usual places" action={choose}>
      A project's own config can be chosen, or dropped on the window.
    </Empty>
  );
}
