import { type ReactNode, useState } from "react";
import { Toolbar } from "react-aria-components";
import { useCommand } from "../../backend";
import { Button } from "../../components/Button";
import type { ItemRef, ServerView } from "../../generated/api";
import { useSettled } from "../../lib/hooks";
import { serverDeclares } from "../../state/capabilities";
import type { ControlProps } from "../../widgets/form/Control";
import { FieldAid } from "../../widgets/form/Field";
import "./request.css";

const MAX_SHOWN = 12;
const TYPING_PAUSE = 150;

type Props = { server: ServerView; item: ItemRef; json: string | undefined; children: ReactNode };

/** Shows the server's suggestions under the field of the form inside that was last in focus. */
export function Completions({ server, item, json, children }: Props) {
  const [focused, setFocused] = useState<string>();
  // The first revision had completion, but no capability for it.
  const completes = serverDeclares(server, "completions") || server.handshake?.revision === "2024-11-05";
  const isOn = completes && server.state === "connected" && (item.kind === "prompt" || item.kind === "template");
  const aid = ({ path, shape, onChange }: ControlProps) =>
    isOn &&
    path === focused &&
    shape.kind === "string" && (
      <Suggestions
        item={item}
        argument={path}
        json={json ?? "{}"}
        onPick={(text) => onChange({ as: "string", text })}
      />
    );
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only notes where the focus goes
    <div onFocus={({ target }) => setFocused(target.closest<HTMLElement>("[data-field]")?.dataset.field)}>
      <FieldAid value={aid}>{children}</FieldAid>
    </div>
  );
}

function Suggestions(props: { item: ItemRef; argument: string; json: string; onPick: (text: string) => void }) {
  const { item, argument, onPick } = props;
  const input = { item, argument, arguments: useSettled(props.json, TYPING_PAUSE) };
  const { data, error } = useCommand("completion", input, [], { keepPrevious: true, gcTime: 0 });
  if (error) return <p className="field-help tone-warning">No suggestions. {error.message}</p>;
  if (!data?.values.length) return null;
  const shown = [...new Set(data.values)].slice(0, MAX_SHOWN);
  const more = Math.max(data.total ?? 0, data.values.length) - shown.length;
  return (
    <Toolbar className="suggestions" aria-label={`Suggestions for ${argument}`}>
      {shown.map((value) => (
        <Button key={value} onPress={() => onPick(value)}>
          <span className="truncate">{value}</span>
        </Button>
      ))}
      {(more > 0 || data.hasMore) && <span className="muted">{more > 0 ? `${more} more` : "and more"}</span>}
    </Toolbar>
  );
}
