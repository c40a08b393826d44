import clsx from "clsx";
import type { ComponentProps, ReactNode } from "react";

type TextProps<Tag extends "input" | "textarea"> = Omit<ComponentProps<Tag>, "onChange" | "value"> & {
  value: string;
  onChange: (text: string) => void;
};

// What is typed goes on the wire, so the system must not improve it.
const VERBATIM = { spellCheck: false, autoComplete: "off", autoCorrect: "off", autoCapitalize: "off" };

export function Input({ className, onChange, ...props }: TextProps<"input">) {
  return (
    <input
      className={clsx("input", className)}
      onChange={(event) => onChange(event.target.value)}
      {...VERBATIM}
      {...props}
    />
  );
}

/** A box of one line that grows with its text. */
export function TextArea({ singleLine, onChange, ...props }: TextProps<"textarea"> & { singleLine?: boolean }) {
  return (
    <div className="growing" data-text={props.value.slice(0, 2000)}>
      <textarea
        className="input"
        rows={1}
        onChange={(event) => onChange(event.target.value)}
        onKeyDown={(event) => singleLine && event.key === "Enter" && event.preventDefault()}
        {...VERBATIM}
        {...props}
      />
    </div>
  );
}

type CheckboxProps = { checked: boolean; onChange: (checked: boolean) => void; children: ReactNode };

export function Checkbox({ checked, onChange, children }: CheckboxProps) {
  return (
    <label className="checkbox">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.target.checked)} />
      {children}
    </label>
  );
}
