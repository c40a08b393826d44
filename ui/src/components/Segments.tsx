import { ToggleButton, ToggleButtonGroup } from "react-aria-components";

type Props<T extends string> = { label: string; options: readonly T[]; value: T; onChange: (value: T) => void };

/** A small switch between ways to show the same thing. */
export function Segments<T extends string>({ label, options, value, onChange }: Props<T>) {
  return (
    <ToggleButtonGroup
      className="segments"
      aria-label={label}
      disallowEmptySelection
      selectedKeys={[value]}
      onSelectionChange={([key]) => onChange(key as T)}
    >
      {options.map((option) => (
        <ToggleButton key={option} id={option} className="segment">
          {option}
        </ToggleButton>
      ))}
    </ToggleButtonGroup>
  );
}
