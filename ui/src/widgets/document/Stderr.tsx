import { Copy } from "lucide-react";
import { IconButton } from "../../components/Button";
import { withoutColours, withoutGutter } from "../../lib/logText";
import { attempt, copyText } from "../../state/toasts";
import { withControlPictures } from "./TextView";
import "./document.css";

/** What a server wrote to stderr, with its indentation. */
export function Stderr({ title, text }: { title: string; text: string }) {
  const plain = withoutColours(text);
  return (
    <article className="document-card stderr">
      <header>
        <span className="grow truncate">{title}</span>
        <IconButton icon={Copy} label="Copy the stderr" onPress={() => attempt(copyText(plain))} />
      </header>
      <pre>{withControlPictures(withoutGutter(plain))}</pre>
    </article>
  );
}
