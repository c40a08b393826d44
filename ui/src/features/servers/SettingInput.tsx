import type { ClipboardEvent, ComponentProps } from "react";
import { Input } from "../../components/Input";
import { afterEdit, holdsSecret, SECRET_MARK, withLineEndMarks, withMarks } from "../../lib/storedSecrets";

type Props = ComponentProps<typeof Input> & {
  /** The reference to the secret that was the whole value. It holds while the field is empty. */
  stored?: string;
};

const caret = () => (document.activeElement instanceof HTMLInputElement && document.activeElement.selectionStart) || 0;

function pasteWithLineEnds(event: ClipboardEvent) {
  const lines = event.clipboardData.getData("text/plain").replaceAll("\r\n", "\n").replace(/\n+$/, "");
  if (!lines.includes("\n")) return;
  event.preventDefault();
  // Nothing else inserts text so that Undo takes it back.
  document.execCommand("insertText", false, withLineEndMarks(lines));
}

/** A field of a profile. A stored secret or a line end in its text shows as a mark, and the rest can be edited around it. */
export function SettingInput({ stored, value, onChange, onPaste, placeholder, ...props }: Props) {
  const text = value === stored ? "" : value;
  return (
    <Input
      {...props}
      placeholder={stored ? "stored; type to replace" : placeholder}
      title={holdsSecret(text) ? `${SECRET_MARK} is a stored secret. Type over it to replace it.` : undefined}
      value={withMarks(text)}
      onChange={(typed) => onChange(afterEdit(text, typed, caret()) || (stored ?? ""))}
      onPaste={(event) => {
        onPaste?.(event);
        pasteWithLineEnds(event);
      }}
    />
  );
}
