import { CircleQuestionMark } from "lucide-react";
import { memo, useRef } from "react";
import { Dialog, DialogTrigger, Popover } from "react-aria-components";
import { flushSync } from "react-dom";
import { useCommand } from "../../backend";
import { IconButton } from "../../components/Button";
import { Input } from "../../components/Input";
import type { Failure } from "../../generated/api";
import { useShortcut } from "../../lib/hooks";
import { uncoverTimeline } from "../../state/layout";

type Props = { value: string; isInvalid: boolean; onChange: (text: string) => void };

export const FilterBox = memo(({ value, isInvalid, onChange }: Props) => {
  const input = useRef<HTMLInputElement>(null);
  useShortcut("Mod+f", () => {
    // A covered pane takes no focus.
    flushSync(uncoverTimeline);
    input.current?.focus();
  });
  return (
    <div className="filter grow">
      <Input
        ref={input}
        aria-label="Filter"
        aria-invalid={isInvalid}
        placeholder="server:name is:error duration:>100ms"
        value={value}
        onChange={onChange}
        onKeyDown={({ key }) => {
          if (key === "Escape") onChange("");
          if (key === "ArrowDown" || key === "Enter") document.querySelector<HTMLElement>(".timeline-rows")?.focus();
        }}
      />
      <HelpButton />
    </div>
  );
});

const HelpButton = memo(() => (
  <DialogTrigger>
    <IconButton icon={CircleQuestionMark} label="Filter help" />
    <Popover className="popover" placement="top end" offset={8}>
      <Dialog className="filter-help stack" aria-label="Filter help">
        <Help />
      </Dialog>
    </Popover>
  </DialogTrigger>
));

function Help() {
  const { data: terms = [] } = useCommand("filter_help", {});
  return (
    <>
      <p>A message shows when it matches every term.</p>
      <dl className="facts">
        {terms.map(({ syntax, help }) => (
          <div key={syntax}>
            <dt>{syntax}</dt>
            <dd>{help}</dd>
          </div>
        ))}
      </dl>
    </>
  );
}

/** Why the filter was refused, after the term at fault. */
export function FilterError({ filter, failure }: { filter: string; failure: Failure }) {
  const term = failure.position === null ? "" : filter.slice(failure.position).split(" ")[0];
  return (
    <p className="filter-error tone-error" role="alert">
      {term && <code>{term}</code>} {failure.message} <span className="muted">{failure.fix}</span>
    </p>
  );
}
