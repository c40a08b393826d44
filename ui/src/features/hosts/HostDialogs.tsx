import { FileDown } from "lucide-react";
import { useDroppedFiles } from "../../backend/drops";
import { importFrom, useHostDialogs } from "../../state/hosts";
import { ImportDialog } from "./ImportDialog";
import { SnippetDialog } from "./SnippetDialog";
import "./hosts.css";

export function HostDialogs() {
  const { importing, exporting } = useHostDialogs();
  const isHovering = useDroppedFiles((paths) => importFrom({ type: "files", paths }));
  return (
    <>
      {importing && <ImportDialog source={importing} />}
      {exporting && <SnippetDialog {...exporting} />}
      {isHovering && (
        <div className="drop-hint row" role="status">
          <FileDown size={18} aria-hidden /> Drop a host's config to see its servers
        </div>
      )}
    </>
  );
}
