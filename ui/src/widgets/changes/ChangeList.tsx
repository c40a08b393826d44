import { useState } from "react";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import type { CatalogDiff, Change, ChangeDetail, ServerId } from "../../generated/api";
import { formatCount, plural } from "../../lib/format";
import { selectItem } from "../../state/selection";
import { TOKENIZER_NOTE } from "../cost/format";
import "./changes.css";

const AT_A_TIME = 50;
const SIGNS = { added: "+", removed: "−", changed: "~" } as const;

const signed = (tokens: number) => `${tokens < 0 ? "−" : "+"}${formatCount(Math.abs(tokens))}`;

/** "3 changes · 1 breaking · +42 tokens". */
export function summarizeChanges({ changes, breaking, tokens }: CatalogDiff): string {
  if (changes.length === 0) return "no changes";
  const parts = [plural(changes.length, "change"), breaking > 0 && `${formatCount(breaking)} breaking`];
  return [...parts, tokens !== 0 && `${signed(tokens)} tokens`].filter(Boolean).join(" · ");
}

/** What differs between two catalogs of `server`. A name selects its item, if the server still has it. */
export function ChangeList({ server, diff }: { server: ServerId; diff: CatalogDiff }) {
  const [limit, setLimit] = useState(AT_A_TIME);
  const hidden = diff.changes.length - limit;
  if (diff.changes.length === 0) return <p className="muted">Nothing changed.</p>;
  return (
    <>
      <ul className="changes">
        {diff.changes.slice(0, limit).map((change) => (
          <ChangeRow key={`${change.kind} ${change.name} ${change.change}`} server={server} change={change} />
        ))}
      </ul>
      {hidden > 0 && (
        <Button variant="quiet" onPress={() => setLimit(limit + 4 * AT_A_TIME)}>
          Show more ({formatCount(hidden)} left)
        </Button>
      )}
    </>
  );
}

function ChangeRow({ server, change }: { server: ServerId; change: Change }) {
  const { kind, name, breaking, tokens, details } = change;
  const isListed = change.change !== "removed" && kind !== "server" && kind !== "skill";
  return (
    <li className="change" data-change={change.change} data-breaking={breaking}>
      <div className="row">
        <span className="change-sign mono" role="img" aria-label={change.change}>
          {SIGNS[change.change]}
        </span>
        <span className="muted">{kind}</span>
        {isListed ? (
          <button
            type="button"
            className="change-name mono truncate"
            onClick={() => selectItem({ server, kind, key: name })}
          >
            {name}
          </button>
        ) : (
          <span className="change-name mono truncate">{name}</span>
        )}
        {breaking && <Badge tone="error">breaking</Badge>}
        <span className="grow" />
        {tokens !== 0 && (
          <span className="change-tokens mono muted" title={`The change in tokens. ${TOKENIZER_NOTE}`}>
            {signed(tokens)}
          </span>
        )}
      </div>
      {details.slice(0, AT_A_TIME).map((detail) => (
        <Detail key={`${detail.path} ${detail.message}`} detail={detail} />
      ))}
      {details.length > AT_A_TIME && <p className="change-detail muted">And {details.length - AT_A_TIME} more.</p>}
    </li>
  );
}

function Detail({ detail: { path, message, breaking, before, after } }: { detail: ChangeDetail }) {
  return (
    <div className="change-detail">
      <p className="prose">
        <code>{path}</code> <span className={breaking ? "tone-error" : "muted"}>{message}</span>
      </p>
      {before !== null && <del className="mono prose">{before}</del>}
      {after !== null && <ins className="mono prose">{after}</ins>}
    </div>
  );
}
