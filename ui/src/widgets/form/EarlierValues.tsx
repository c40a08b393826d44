import { History } from "lucide-react";
import { createContext, use } from "react";
import { IconButton } from "../../components/Button";
import { Menu } from "../../components/Menu";
import { asString, parseJson } from "../../lib/json";
import type { ControlProps } from "./Control";
import { offersFor, type ValuesByName } from "./offers";

/** The values of the server's earlier results, for the fields inside to offer. */
export const EarlierValues = createContext<ValuesByName | undefined>(undefined);

/** The values that earlier results held under a field's name. It is in the field's head, where it moves nothing. */
export function EarlierValuesMenu({ shape, path, onChange }: ControlProps) {
  const offers = offersFor(use(EarlierValues), path, shape);
  if (offers.length === 0) return null;
  const label = `Earlier values for ${path}`;
  const actions = offers.map(({ json, draft }) => ({
    label: asString(parseJson(json).value) ?? json,
    run: () => onChange(draft),
  }));
  return (
    <Menu label={label} actions={actions}>
      <IconButton icon={History} label={label} className="field-offers" />
    </Menu>
  );
}
