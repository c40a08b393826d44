import { Disclosure } from "../../components/Disclosure";
import type { Row } from "../../generated/api";
import { plural } from "../../lib/format";
import { revealRecord } from "../../state/timeline";
import { STATUS_TONES } from "./RowView";

/** A call with its rounds, polls, pages and retries, however far apart the timeline has them. */
export function Steps({ group, selected }: { group: Row[]; selected: number }) {
  const [call] = group;
  if (!call) return null;
  const cut = call.steps >= group.length ? `, the first ${group.length - 1} shown` : "";
  const isAsking = call.kind === "model" || call.kind === "note";
  const what = isAsking
    ? `The model asked for ${plural(call.steps, "call")}`
    : `One call with ${plural(call.steps, "step")}`;
  return (
    <Disclosure initiallyOpen label={what + cut}>
      <ol className="steps well">
        {group.map(({ id, capture, seq, method, label, outcome, status }) => (
          <li key={id}>
            <button
              type="button"
              className="truncate"
              aria-current={id === selected}
              onClick={() => revealRecord({ capture, seq })}
            >
              {id !== call.id && <span className="timeline-branch" />}
              {method}{" "}
              <span className={STATUS_TONES[status] ? `tone-${STATUS_TONES[status]}` : "muted"}>
                {outcome || label}
              </span>
            </button>
          </li>
        ))}
      </ol>
    </Disclosure>
  );
}
