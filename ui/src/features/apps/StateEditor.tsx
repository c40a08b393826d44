import { useState } from "react";
import { ToggleButton } from "react-aria-components";
import { rpc, toFailure, useCommand } from "../../backend";
import { Button } from "../../components/Button";
import { JsonEditor } from "../../components/JsonEditor";
import { FailureCard } from "../../components/Problems";
import { Section } from "../../components/Section";
import type { AppInput, AppView, Failure, FedState } from "../../generated/api";
import { useViewState } from "../../state/viewState";
import { READY_STATES } from "./states";

type Draft = { arguments: string; result: string };

const resultOf = ({ outcome }: AppInput) => (outcome && "result" in outcome ? outcome.result : null);
/** An app gets its JSON parsed, so this loses no digit that the app would see. */
const indented = (text: string | null) => (text === null ? "" : JSON.stringify(JSON.parse(text), null, 2));

/** Gives the app another input or result than its call's. The tool is not called. */
export function StateEditor({ app: { id, load, call, fed, settled } }: { app: AppView }) {
  const { data: real } = useCommand("app_call_input", { load }, [], { version: settled, keepPrevious: true });
  const [kept, setKept] = useViewState<{ draft: Draft | null; call: number } | null>(`app-state:${id}`, null);
  // What the app is fed outlasts the call that a save repeats, and so does its draft.
  const typed = kept?.call === call || fed !== null ? kept?.draft : null;
  const setTyped = (draft: Draft | null) => setKept({ draft, call });
  const [failure, setFailure] = useState<Failure | null>(null);
  if (!real) return null;
  const draft = typed ?? { arguments: indented(real.arguments), result: indented(resultOf(real)) };
  const feed = (state: FedState | null) =>
    rpc("app_feed", { load, state }).then(
      () => setFailure(null),
      (error) => setFailure(toFailure(error)),
    );
  const feedReal = () => {
    setTyped(null);
    return feed(null);
  };
  const feedReady = (name: keyof typeof READY_STATES) => {
    const made = READY_STATES[name](JSON.parse(resultOf(real) ?? "{}"));
    const result = made && JSON.stringify(made);
    setTyped({ arguments: indented(real.arguments), result: indented(result) });
    return feed({ name, arguments: real.arguments, result });
  };
  return (
    <>
      <div className="row wrap app-states">
        <ToggleButton className="segment" isSelected={fed === null} onPress={feedReal}>
          Real
        </ToggleButton>
        {(Object.keys(READY_STATES) as (keyof typeof READY_STATES)[]).map((name) => (
          <ToggleButton key={name} className="segment" isSelected={fed === name} onPress={() => feedReady(name)}>
            {name}
          </ToggleButton>
        ))}
      </div>
      <Section title="Arguments">
        <JsonEditor
          label="Arguments for the app"
          value={draft.arguments}
          onChange={(text) => setTyped({ ...draft, arguments: text })}
        />
      </Section>
      <Section title="Result">
        <JsonEditor
          label="Result for the app"
          value={draft.result}
          onChange={(result) => setTyped({ ...draft, result })}
        />
      </Section>
      <p>
        <Button
          onPress={() => feed({ name: "Edited", arguments: draft.arguments, result: draft.result.trim() || null })}
        >
          Feed it to the app
        </Button>
      </p>
      {failure && <FailureCard failure={failure} />}
      <p className="muted">The tool is not called. With no result, the app waits as if it were still running.</p>
    </>
  );
}
