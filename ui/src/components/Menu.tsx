import clsx from "clsx";
import { Ellipsis } from "lucide-react";
import type { ReactNode } from "react";
import { Menu as AriaMenu, MenuItem, MenuTrigger, Popover } from "react-aria-components";
import { IconButton } from "./Button";

export type Action = { label: string; run: () => void; danger?: boolean };

/** A menu of actions behind `children` (a Button), or behind three dots. False entries are left out. */
export function Menu({
  label,
  actions,
  children,
}: {
  label: string;
  actions: (Action | false)[];
  children?: ReactNode;
}) {
  return (
    <MenuTrigger>
      {children ?? <IconButton icon={Ellipsis} label={label} />}
      <Popover className="popover" offset={4} placement="bottom end">
        <AriaMenu className="menu" aria-label={label}>
          {actions.map(
            (action) =>
              action && (
                <MenuItem
                  key={action.label}
                  className={clsx("menu-item", action.danger && "tone-error")}
                  onAction={action.run}
                >
                  {action.label}
                </MenuItem>
              ),
          )}
        </AriaMenu>
      </Popover>
    </MenuTrigger>
  );
}
