import { useCommand, useServers } from "../../backend";
import { Empty } from "../../components/Empty";
import { Select } from "../../components/Select";
import { formatCount, plural } from "../../lib/format";
import { useViewState } from "../../state/viewState";
import { sumTokens, useBudget, WINDOWS } from "../../widgets/cost/budget";
import { formatShare, TOKENIZER_NOTE } from "../../widgets/cost/format";
import { ShareBar } from "../../widgets/cost/ShareBar";
import { LookAlikeList } from "./LookAlikeList";
import { Treemap } from "./Treemap";
import { definitionTiles, resultTiles } from "./tiles";
import "./context.css";

const MAPS = [
  { value: "definitions", label: "definitions" },
  { value: "results", label: "results" },
] as const;

export function ContextView() {
  const { capacity, setCapacity, costs, shares, upFront, isPartial } = useBudget();
  const [map, setMap] = useViewState<"definitions" | "results">("context.map", "definitions");
  const servers = useServers();
  const results = useCommand("results_cost", {}, ["timeline", "servers"]).data ?? [];
  if (costs.length === 0 && results.length === 0) {
    return <Empty title="Nothing to count yet">Connect a server to see how much of a model’s context it fills.</Empty>;
  }
  const added = sumTokens(results);
  const calls = results.reduce((sum, result) => sum + result.calls, 0);
  const upFrontNote = isPartial ? "at least, since a tool list broke off" : formatShare(upFront / capacity);
  const left = capacity - upFront - added;
  return (
    <div className="context">
      <header className="row wrap">
        <Figure id="up-front" tokens={upFront} note={`before the first word · ${upFrontNote}`} />
        <Figure id="added" tokens={added} note={`added since by ${plural(calls, "result")}`} />
        <Figure id={left < 0 ? "over" : "left"} tokens={Math.abs(left)} note={left < 0 ? "over the window" : "left"} />
        <span className="grow" />
        <Select
          label="Window"
          inlineLabel
          value={String(capacity)}
          options={WINDOWS}
          onChange={(value) => setCapacity(Number(value))}
        />
      </header>
      <ShareBar
        shares={[...shares, { label: "results since", tokens: added, color: "var(--muted)" }]}
        whole={Math.max(capacity, upFront + added)}
      />
      <div className="row wrap context-key muted">
        <Select label="Map" inlineLabel value={map} options={MAPS} onChange={setMap} />
        {map === "definitions" &&
          ["description", "schema", "name"].map((part) => (
            <span key={part} className="row">
              <span className={`treemap-part ${part}`} />
              {part}
            </span>
          ))}
        <span className="context-caveat">{TOKENIZER_NOTE}</span>
      </div>
      {map === "results" && added === 0 ? (
        <Empty title="No results yet">Run a tool, and what it returns is counted here.</Empty>
      ) : (
        <Treemap tiles={map === "results" ? resultTiles(results, servers) : definitionTiles(costs)} />
      )}
      <LookAlikeList />
    </div>
  );
}

function Figure({ id, tokens, note }: { id: string; tokens: number; note: string }) {
  return (
    <p className={`context-figure ${id}`}>
      <strong>{formatCount(tokens)}</strong>
      <span className="muted">{note}</span>
    </p>
  );
}
