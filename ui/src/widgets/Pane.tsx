import { Maximize2, Minimize2 } from "lucide-react";
import { createContext, memo, type ReactNode, useContext } from "react";
import { Boundary } from "../components/Boundary";
import { IconButton } from "../components/Button";
import { useShortcut } from "../lib/hooks";
import { useMaximised } from "../state/layout";

const PaneName = createContext("");

/** A maximised pane covers the others, which stay mounted and so keep their state. The timeline leaves its messages in sight. */
export function Pane({ name, children }: { name: string; children: ReactNode }) {
  const [maximised] = useMaximised();
  const ofOthers = maximised === "Timeline" && name === "Details" ? "beside" : "covered";
  const size = maximised === null ? "normal" : maximised === name ? "maximised" : ofOthers;
  return (
    <section className="pane" aria-label={name} data-size={size} tabIndex={-1}>
      <PaneName value={name}>
        <Boundary>{children}</Boundary>
      </PaneName>
    </section>
  );
}

export const MaximiseButton = memo(() => {
  const name = useContext(PaneName);
  const [maximised, setMaximised] = useMaximised();
  const isOn = maximised === name;
  return (
    <IconButton
      icon={isOn ? Minimize2 : Maximize2}
      label={`${isOn ? "Restore" : "Maximise"} ${name.toLowerCase()}`}
      onPress={() => setMaximised(isOn ? null : name)}
    />
  );
});

/** Where the focus lands in a pane, best first. */
const ENTRANCES = [
  "[role=listbox], .sky-canvas",
  ".form :is(textarea, input)",
  "[role=tab][aria-selected=true], .server-row > button, input",
];

/** F6 moves the focus to the next pane, and Mod+Period maximises or restores the one that has it. */
export function usePaneKeys() {
  const [maximised, setMaximised] = useMaximised();
  const focused = () => document.activeElement?.closest<HTMLElement>(".pane");
  useShortcut("F6", ({ shiftKey }) => {
    const panes = [...document.querySelectorAll<HTMLElement>(".pane:not([data-size=covered])")];
    const index = panes.indexOf(focused() as HTMLElement);
    const next = panes.at(shiftKey ? Math.max(index, 0) - 1 : (index + 1) % panes.length);
    const stop = ENTRANCES.map((selector) => next?.querySelector<HTMLElement>(selector)).find(Boolean);
    (stop ?? next)?.focus();
  });
  useShortcut("Mod+.", () => setMaximised(maximised ? null : (focused()?.getAttribute("aria-label") ?? "View")));
}
