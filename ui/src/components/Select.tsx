import clsx from "clsx";
import { Check, ChevronDown } from "lucide-react";
import { Select as AriaSelect, ListBox, ListBoxItem, Popover } from "react-aria-components";
import { Button } from "./Button";

export type Option<T extends string> = { value: T; label: string };

type Props<T extends string> = {
  label: string;
  value: T;
  options: readonly Option<T>[];
  onChange: (value: T) => void;
  /** Shows the label in the button too, as in "Arrange: by server". */
  inlineLabel?: boolean;
  className?: string;
};

export function Select<T extends string>({ label, value, options, onChange, inlineLabel, className }: Props<T>) {
  return (
    <AriaSelect
      aria-label={label}
      className={clsx("select", className)}
      value={value}
      onChange={(key) => onChange(key as T)}
    >
      <Button data-select={label}>
        <span className="truncate">
          {inlineLabel && `${label}: `}
          {options.find((option) => option.value === value)?.label}
        </span>
        <ChevronDown size={12} aria-hidden />
      </Button>
      <Popover className="popover" offset={4}>
        <ListBox className="menu">
          {options.map((option) => (
            <ListBoxItem key={option.value} id={option.value} textValue={option.label} className="menu-item">
              <span className="grow truncate">{option.label}</span>
              {option.value === value && <Check size={12} aria-hidden />}
            </ListBoxItem>
          ))}
        </ListBox>
      </Popover>
    </AriaSelect>
  );
}
