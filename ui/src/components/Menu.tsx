import clsx from "clsx";
import { Ellipsis } from "lucide-react";
import { createContext, memo, type ReactNode, useContext, useRef, useState } from "react";
import { Menu as AriaMenu, MenuItem, type MenuProps, MenuTrigger, Popover } from "react-aria-components";
import { createPortal } from "react-dom";
import { IconButton } from "./Button";

export type Action = { label: string; run: () => void; danger?: boolean; isDisabled?: boolean };

type Props = {
  label: string;
  actions: (Action | false)[];
  placement?: "bottom start" | "bottom end";
  children?: ReactNode;
};

// Past the closed menu, so that it is not rendered again whenever its owner makes its actions anew.
const Actions = createContext<Props["actions"]>([]);

/** A menu of actions behind `children` (a Button), or behind three dots. False entries are left out. */
export function Menu({ actions, ...props }: Props) {
  return (
    <Actions value={actions}>
      <MenuButton {...props} />
    </Actions>
  );
}

const MenuButton = memo(({ label, placement = "bottom end", children }: Omit<Props, "actions">) => (
  <MenuTrigger>
    {children ?? <IconButton icon={Ellipsis} label={label} />}
    <Popover className="popover" offset={4} placement={placement}>
      <OpenMenu aria-label={label} />
    </Popover>
  </MenuTrigger>
));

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
        <Actions value={actions}>
          <OpenMenu aria-label={label} autoFocus="first" onClose={onClose} />
        </Actions>
      </Popover>
    </>,
    document.body,
  );
}

/** Its entries keep their places under the pointer: one that goes is disabled, and one that comes stands last. */
function OpenMenu(props: MenuProps<object>) {
  const actions = useContext(Actions);
  const offered = new Map(actions.filter((action) => action !== false).map((action) => [action.label, action]));
  const [shown, setShown] = useState([...offered.keys()]);
  const labels = [...new Set([...shown, ...offered.keys()])];
  if (labels.length > shown.length) setShown(labels);
  return (
    <AriaMenu className="menu" {...props}>
      {labels.map((label) => {
        const action = offered.get(label);
        return (
          <MenuItem
            key={label}
            className={clsx("menu-item", action?.danger && "tone-error")}
            isDisabled={!action || (action.isDisabled ?? false)}
            onAction={() => action?.run()}
          >
            <span className="truncate">{label}</span>
          </MenuItem>
        );
      })}
    </AriaMenu>
  );
}
