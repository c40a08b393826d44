import { useState } from "react";
import { pickPath, rpc, useCommand } from "../../backend";
import { Button } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { FailureCard } from "../../components/Problems";
import { Segments } from "../../components/Segments";
import type { ReportFormat, RowSpan } from "../../generated/api";
import { formatBytes, formatCount } from "../../lib/format";
import { useSelection } from "../../state/selection";
import { EVERY_ROW, useShareDialog } from "../../state/timeline";
import { attempt, copyText, showToast } from "../../state/toasts";

const LONGEST_PREVIEW = 50_000;
const LONGEST_GITHUB_ISSUE = 65_536;
const SCOPES = ["Selected rows", "All in the filter"] as const;

const close = () => useShareDialog.setState({ isOpen: false });

/** Rows as a bug report, to read before it is copied or saved. */
export function ShareDialog() {
  const { isOpen } = useShareDialog();
  return (
    isOpen && (
      <Dialog title="Share a bug" onClose={close}>
        <Report />
      </Dialog>
    )
  );
}

function Report() {
  const { row, range, filter } = useSelection();
  const selected: RowSpan | null = range ?? (row === null ? null : { filter: "", firstId: row, lastId: row });
  const [scope, setScope] = useState<(typeof SCOPES)[number]>("Selected rows");
  const rows = (scope === "Selected rows" && selected) || { filter, firstId: 0, lastId: EVERY_ROW };
  const { data: markdown, error } = useCommand("rows_report", { rows, format: "markdown" }, [], { gcTime: 0 });
  const save = async (format: ReportFormat, name: string) => {
    const path = await pickPath("save", name);
    if (path === null) return;
    await rpc("rows_report_save", { rows, format, path });
    showToast({ severity: "info", message: `Saved to ${path}` });
    close();
  };
  return (
    <>
      <div className="dialog-body stack share">
        <div className="row">
          {selected && <Segments label="Rows to share" options={SCOPES} value={scope} onChange={setScope} />}
          <p className="grow muted">Known secrets are masked. Read it for anything else that is private.</p>
        </div>
        {error ? (
          <FailureCard failure={{ ...error, side: null }} />
        ) : (
          <pre className="well" aria-busy={!markdown}>
            {markdown?.slice(0, LONGEST_PREVIEW) ?? "Writing…"}
            {markdown &&
              markdown.length > LONGEST_PREVIEW &&
              `\n… and ${formatBytes(markdown.length - LONGEST_PREVIEW)} more`}
          </pre>
        )}
      </div>
      <footer>
        <p className="grow tone-warning">
          {markdown &&
            markdown.length > LONGEST_GITHUB_ISSUE &&
            `A GitHub issue takes ${formatCount(LONGEST_GITHUB_ISSUE)} characters. Attach this as a file.`}
        </p>
        <Button isDisabled={!markdown} onPress={() => attempt(save("html", "mcp-bug.html"))}>
          Save as HTML…
        </Button>
        <Button isDisabled={!markdown} onPress={() => attempt(save("markdown", "mcp-bug.md"))}>
          Save as Markdown…
        </Button>
        <Button variant="primary" isDisabled={!markdown} onPress={() => attempt(copyText(markdown ?? "").then(close))}>
          Copy Markdown
        </Button>
      </footer>
    </>
  );
}
