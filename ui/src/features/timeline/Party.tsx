import { serverColor } from "../../lib/theme";

type Props = { name: string; origin: string | null; color: number; isModel: boolean };

export const colorOf = ({ color, isModel }: Pick<Props, "color" | "isModel">) =>
  isModel ? "var(--text)" : serverColor(color);

/** The server or model of a row or a lane, and who talked to it if that was not a window. */
export function Party({ name, origin, color, isModel }: Props) {
  return (
    <span className="timeline-server" title={origin ? `${name} (${origin})` : name}>
      <span className="truncate" style={{ color: colorOf({ color, isModel }) }}>
        {isModel ? "model" : name}
      </span>
      {origin && <span className="timeline-origin muted"> {origin}</span>}
    </span>
  );
}
