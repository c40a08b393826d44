import type { ReactNode } from "react";
import { Disclosure } from "../../components/Disclosure";
import { Section } from "../../components/Section";
import type { DocumentRef, Row, StepReport, TokenSplit } from "../../generated/api";
import { formatBytes, formatCount, formatDuration } from "../../lib/format";
import { totalOf, useStep } from "../../state/chat";
import { formatShare, TOKENIZER_NOTE } from "../../widgets/cost/format";
import { ShareBar } from "../../widgets/cost/ShareBar";
import { DocumentCard } from "../../widgets/document/DocumentCard";
import { TextView } from "../../widgets/document/TextView";
import "./step.css";

const PARTS: [key: keyof TokenSplit, label: string, color: string][] = [
  ["definitions", "Tool definitions", "var(--server-0)"],
  ["system", "System prompt", "var(--server-1)"],
  ["conversation", "Conversation", "var(--muted)"],
  ["results", "Results and app context", "var(--server-2)"],
];

/** A request to a model, in the right pane: all that it was given, and what came back. `children` lists its calls. */
export function StepPane({ row, children }: { row: Row; children: ReactNode }) {
  const { status, duration } = row;
  const { data: step, error } = useStep(row);
  const usage = step?.report?.usage;
  const facts = [
    duration === null ? "pending" : formatDuration(duration),
    usage && `${formatCount(usage.input)} in`,
    usage && `${formatCount(usage.output)} out`,
  ];
  return (
    <div className="detail message step-pane" data-row={row.id}>
      <header className="stack tight">
        <div className="row wrap">
          <h2 className="detail-title">{row.method}</h2>
          <span className="mono muted">{facts.filter(Boolean).join(" · ")}</span>
        </div>
        <p className="mono muted prose">{[row.target, step?.report?.host].filter(Boolean).join(" at ")}</p>
      </header>
      {(error ?? step?.failure) && (
        <p className="problem prose" data-severity="error">
          {error?.message ?? step?.failure}
        </p>
      )}
      {step?.report && <Given report={step.report} />}
      {step?.reply && (
        <Section title="Reply">
          <Text title="Put together from its pieces" document={step.reply} fileName="reply.json" />
        </Section>
      )}
      {children}
      {step && step.requestBytes > 0 && (
        <Disclosure label={`Request, ${formatBytes(step.requestBytes)}`}>
          <Text title="All that the model was given" document={step.request} fileName="request.json" />
        </Disclosure>
      )}
      {step && status !== "pending" && (
        <Disclosure label="Raw bytes and headers">
          <Text title="As they travelled" document={step.traffic} fileName="exchange.txt" />
        </Disclosure>
      )}
    </div>
  );
}

function Given({ report: { tokens, usage, changes } }: { report: StepReport }) {
  const shares = PARTS.map(([key, label, color]) => ({ label, color, tokens: tokens[key] }));
  return (
    <>
      <Section title="What the model was given">
        <ShareBar shares={shares} whole={totalOf(tokens)} />
        <dl className="step-tokens">
          {shares.map(({ label, color, tokens }) => (
            <div key={label}>
              <dt>
                <span className="dot" style={{ color }} /> {label}
              </dt>
              <dd>{formatCount(tokens)}</dd>
            </div>
          ))}
          <div
            className="step-total"
            title={`${TOKENIZER_NOTE} Images, reasoning and the provider's wrapping are not counted.`}
          >
            <dt>Merak's count</dt>
            <dd>{formatCount(totalOf(tokens))}</dd>
          </div>
          {usage && (
            <div>
              <dt>
                The provider's count
                <span className="muted">{formatShare(usage.cached / Math.max(usage.input, 1))} cached</span>
              </dt>
              <dd>{formatCount(usage.input)}</dd>
            </div>
          )}
        </dl>
      </Section>
      <Section title="Changed on the way">
        <div className="muted step-changes">
          {changes.length === 0 && <p>Nothing was renamed or left out.</p>}
          {changes.map((change, index) => (
            <p key={index} className="prose">
              {change}
            </p>
          ))}
        </div>
      </Section>
    </>
  );
}

function Text({ title, document, fileName }: { title: string; document: DocumentRef; fileName: string }) {
  return (
    <div className="documents step-text">
      <DocumentCard title={title} document={document} fileName={fileName}>
        <TextView document={document} pretty={fileName.endsWith(".json")} />
      </DocumentCard>
    </div>
  );
}
