import { Maximize2, Minimize2 } from "lucide-react";
import { createContext, type ReactNode, useContext } from "react";
import { IconButton } from "../components/Button";
import { useViewState } from "../state/viewState";

const PaneName = createContext("");

export const useMaximised = () => useViewState<string | null>("maximised", null);

/** A maximised pane covers the others, which stay mounted and so keep their state. */
export function Pane({ name, children }: { name: string; children: ReactNode }) {
  const [maximised] = useMaximised();
  const size = maximised === null ? "normal" : maximised === name ? "maximised" : "covered";
  return (
    <section className="pane" aria-label={name} data-size={size} tabIndex={-1}>
      <PaneName value={name}>{children}</PaneName>
    </section>
  );
}

export function MaximiseButton() {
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
}
