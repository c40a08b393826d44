import { Copy, Download } from "lucide-react";
import type { ReactNode } from "react";
import { pickPath, rpc } from "../../backend";
import { IconButton } from "../../components/Button";
import type { DocumentRef } from "../../generated/api";
import { attempt, copyText, showToast } from "../../state/toasts";
import "./document.css";

const MAX_COPY_BYTES = 1_000_000;

export async function readForClipboard(document: DocumentRef) {
  const { text, next } = await rpc("text_slice", { document, offset: 0, limit: MAX_COPY_BYTES, pretty: false });
  if (next !== null) throw new Error("This is over 1 MB, too much for the clipboard. Save it to a file instead.");
  return text;
}

type Props = {
  title: ReactNode;
  /** The switch between ways to show it. */
  modes?: ReactNode;
  document: DocumentRef;
  /** The name that saving suggests. */
  fileName: string;
  /** Saves the bytes that the text encodes. */
  base64?: boolean;
  children: ReactNode;
};

/** A heading over a view of a document, with buttons that copy or save the whole of it. */
export function DocumentCard({ title, modes, document, fileName, base64 = false, children }: Props) {
  const save = async () => {
    const path = await pickPath("save", fileName);
    if (path === null) return;
    await rpc("document_save", { document, path, base64 });
    showToast({ severity: "info", message: `Saved to ${path}` });
  };
  return (
    <article className="document-card">
      <header>
        <span className="grow truncate">{title}</span>
        {modes}
        {!base64 && (
          <IconButton icon={Copy} label="Copy" onPress={() => attempt(copyText(readForClipboard(document)))} />
        )}
        <IconButton icon={Download} label="Save to a file" onPress={() => attempt(save())} />
      </header>
      {children}
    </article>
  );
}
