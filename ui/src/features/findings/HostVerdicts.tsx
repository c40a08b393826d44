import { Check, CircleHelp, TriangleAlert, X } from "lucide-react";
import type { HostVerdict } from "../../generated/api";

const LOOKS = {
  fits: { Icon: Check, tone: "tone-ok", meaning: "None of its known limits is met." },
  unsure: {
    Icon: CircleHelp,
    tone: "muted",
    meaning: "None of its known limits is met, but the server breaks the protocol or has not listed its tools.",
  },
  degraded: { Icon: TriangleAlert, tone: "tone-warning", meaning: "It cuts, hides or changes something." },
  fails: { Icon: X, tone: "tone-error", meaning: "It refuses a tool, a request or the connection." },
};

type Props = { hosts: HostVerdict[]; chosen: string | null; onChoose: (host: string | null) => void };

/** Choosing a host narrows the findings to those behind its verdict. */
export function HostVerdicts({ hosts, chosen, onChoose }: Props) {
  return (
    <fieldset className="host-verdicts" aria-label="Verdict by host">
      {hosts.map(({ host, verdict, rules }) => {
        const { Icon, tone, meaning } = LOOKS[verdict];
        return (
          <button
            key={host}
            type="button"
            className="host-verdict"
            data-verdict={verdict}
            aria-pressed={host === chosen}
            title={[meaning, rules.join(", ")].join("\n").trim()}
            onClick={() => onChoose(host === chosen ? null : host)}
          >
            <span className="truncate">{host}</span>
            <span className={`row ${tone}`}>
              <Icon size={12} aria-hidden />
              {verdict}
            </span>
          </button>
        );
      })}
    </fieldset>
  );
}
