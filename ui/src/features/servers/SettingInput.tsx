import type { ComponentProps } from "react";
import { Input } from "../../components/Input";
import { afterEdit, holdsSecret, SECRET_MARK, withMarks } from "../../lib/storedSecrets";

type Props = ComponentProps<typeof Input> & {
  /** The reference to the secret that was the whole value. It holds while the field is empty. */
  stored?: string;
};

/** A field of a profile. A stored secret within its text shows as a mark, and the rest can be edited around it. */
export function SettingInput({ stored, value, onChange, ...props }: Props) {
  if (stored)
    return (
      <Input
        {...props}
        placeholder="stored; type to replace"
        value={value === stored ? "" : value}
        onChange={(typed) => onChange(typed || stored)}
      />
    );
  if (!holdsSecret(value)) return <Input {...props} value={value} onChange={onChange} />;
  const caret = () =>
    (document.activeElement instanceof HTMLInputElement && document.activeElement.selectionStart) || 0;
  return (
    <Input
      {...props}
      title={`${SECRET_MARK} is a stored secret. Type over it to replace it.`}
      value={withMarks(value)}
      onChange={(typed) => onChange(afterEdit(value, typed, caret()))}
    />
  );
}
