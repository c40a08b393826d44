import clsx from "clsx";
import { type LucideIcon, Plus } from "lucide-react";
import { memo } from "react";
import { Button as AriaButton, type ButtonProps, Tooltip, TooltipTrigger } from "react-aria-components";
import { useOneAtATime } from "../lib/hooks";

type Props = Omit<ButtonProps, "className"> & {
  variant?: "plain" | "primary" | "quiet" | "danger";
  className?: string;
};

/** If `onPress` returns a promise, further presses do nothing until that has settled. */
export function Button({ variant = "plain", className, onPress, ...props }: Props) {
  return <AriaButton className={clsx("button", variant, className)} onPress={useOneAtATime(onPress)} {...props} />;
}

/** Memoised, since with its tooltip it is a dozen components. */
export const IconButton = memo(({ icon: Icon, label, ...props }: Props & { icon: LucideIcon; label: string }) => (
  <TooltipTrigger delay={500}>
    <Button variant="quiet" aria-label={label} {...props} className={clsx("icon", props.className)}>
      <Icon size={14} aria-hidden />
    </Button>
    <Tooltip className="tooltip" offset={4} placement="bottom">
      {label}
    </Tooltip>
  </TooltipTrigger>
));

/** Adds a row to the list that `to` names. */
export const AddButton = memo(({ label, to, onPress }: { label: string; to: string; onPress: () => void }) => (
  <Button variant="quiet" className="add" data-repeats aria-label={to ? `${label}: ${to}` : label} onPress={onPress}>
    <Plus size={12} aria-hidden /> {label}
  </Button>
));
