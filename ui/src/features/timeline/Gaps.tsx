import { X } from "lucide-react";
import { IconButton } from "../../components/Button";
import { useViewState } from "../../state/viewState";

/** What the captures on show lack. A line that was dismissed comes back when it says something else. */
export function Gaps({ gaps }: { gaps: string[] }) {
  const [dismissed, setDismissed] = useViewState<string[]>("dismissed-gaps", []);
  const shown = gaps.filter((gap) => !dismissed.includes(gap));
  if (shown.length === 0) return null;
  return (
    <div className="timeline-gaps row" role="status">
      <p className="grow tone-warning truncate" title={shown.join("\n")}>
        {shown.join(" · ")}
      </p>
      <IconButton icon={X} label="Hide this line" onPress={() => setDismissed(gaps)} />
    </div>
  );
}
