import { Check, CircleHelp, TriangleAlert, X } from "lucide-react";
import type { HostVerdict } from "../../generated/api";

const LOOKS = {
  fits: { Icon: Check, tone: "tone-ok", meaning: "None of the limits that were checked is met." },
  unsure: {
    Icon: CircleHelp,
    tone: "muted",
    meaning: "No limit is met, but the server breaks the protocol, has not listed its tools, or a check was cut short.",
  },
  degraded: { Icon: TriangleAlert, tone: "tone-warning", meaning: "It cuts, hides or changes something." },
  fails: { Icon: X, tone: "tone-error", meaning: "It refuses a tool, a request or the connection." },
};

type Props = { hosts: HostVerdict[]; chosen: string | null; onChoose: (host: string | null) => void };

/** Choosing a host narrows the findings to those behind its verdict. */
export function HostVerdicts({ hosts, chosen, onChoose }: Props) {
  return (
    <fieldset className="host-verdicts" aria-label="Verdict by host">
      {hosts.map(({ host, verdict, rules, checked, limits, oldest, newest }) => {
        const { Icon, tone, meaning } = LOOKS[verdict];
        const dates = oldest === newest ? oldest : `${oldest} to ${newest}`;
        const basis = `${checked} of its ${limits} known limits were checked. Their evidence is from ${dates}.`;
        return (
          <button
            key={host}
            type="button"
            className="host-verdict"
            data-verdict={verdict}
            aria-label={`${host}: ${verdict}, ${checked} of ${limits} limits checked`}
            aria-pressed={host === chosen}
            title={[meaning, basis, rules.join(", ")].join("\n").trim()}
            onClick={() => onChoose(host === chosen ? null : host)}
          >
            <span className="truncate">{host}</span>
            <span className={`row ${tone}`}>
              <Icon size={12} aria-hidden />
              <span className="host-word">{verdict}</span>
              <span className="host-checked muted">
                {checked}/{limits}
              </span>
            </span>
          </button>
        );
      })}
      <p className="host-legend muted">
        The figures say how many of a host's known limits were checked. Muted rules do not count.
      </p>
    </fieldset>
  );
}
