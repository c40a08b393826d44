import clsx from "clsx";
import { Ellipsis } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { Menu as AriaMenu, MenuItem, MenuTrigger, Popover } from "react-aria-components";
import { createPortal } from "react-dom";
import { IconButton } from "./Button";

export type Action = { label: string; run: () => void; danger?: boolean; isDisabled?: boolean };

type Props = {
  label: string;
  actions: (Action | false)[];
  placement?: "bottom start" | "bottom end";
  children?: ReactNode;
};

/** A menu of actions behind `children` (a Button), or behind three dots. False entries are left out. */
export function Menu({ label, actions, placement = "bottom end", children }: Props) {
  return (
    <MenuTrigger>
      {children ?? <IconButton icon={Ellipsis} label={label} />}
      <Popover className="popover" offset={4} placement={placement}>
        <AriaMenu className="menu" aria-label={label}>
          {itemsOf(actions)}
        </AriaMenu>
      </Popover>
    </MenuTrigger>
  );
}

export type Point = { x: number; y: number };

/** An open menu at a point of the window, as after a right click. */
export function MenuAt({ point, label, actions, onClose }: Props & { point: Point; onClose: () => void }) {
  const anchor = useRef<HTMLSpanElement>(null);
  return createPortal(
    <>
      <span ref={anchor} style={{ position: "fixed", left: point.x, top: point.y }} />
      <Popover
        className="popover"
        triggerRef={anchor}
        placement="bottom start"
        offset={2}
        isOpen
        onOpenChange={onClose}
      >
        <AriaMenu className="menu" aria-label={label} autoFocus="first" onClose={onClose}>
          {itemsOf(actions)}
        </AriaMenu>
      </Popover>
    </>,
    document.body,
  );
}

const itemsOf = (actions: Props["actions"]) =>
  actions.map(
    (action) =>
      action && (
        <MenuItem
          key={action.label}
          className={clsx("menu-item", action.danger && "tone-error")}
          isDisabled={action.isDisabled ?? false}
          onAction={action.run}
        >
          <span className="truncate">{action.label}</span>
        </MenuItem>
      ),
  );
