import { lazy, Suspense, useState } from "react";
import { useCommand } from "../../backend";
import { Empty } from "../../components/Empty";
import { FailureCard } from "../../components/Problems";
import { Segments } from "../../components/Segments";
import type { Block, DocumentRef } from "../../generated/api";
import { formatBytes, plural } from "../../lib/format";
import { DocumentCard } from "../document/DocumentCard";
import { JsonTree } from "../document/JsonTree";
import { TextView } from "../document/TextView";
import { Link } from "./Link";
import { Media } from "./Media";
import "./blocks.css";

const Markdown = lazy(() => import("./Markdown"));

export type BlockOf<Type extends Block["type"]> = Extract<Block, { type: Type }>;

const titleOf = (block: Block, kind: string, bytes?: number) =>
  [block.role, block.mimeType ?? kind, bytes !== undefined && formatBytes(bytes), block.type !== "link" && block.uri]
    .filter(Boolean)
    .join(" · ");

export function BlockView({ block }: { block: Block }) {
  switch (block.type) {
    case "text":
      return <TextBlock block={block} />;
    case "media":
      return (
        <DocumentCard
          title={titleOf(block, block.medium, block.bytes)}
          document={block.document}
          fileName={fileNameOf(block)}
          base64
        >
          <Media block={block} />
        </DocumentCard>
      );
    case "json":
      return (
        <DocumentCard title={titleOf(block, block.label)} document={block.document} fileName="reply.json">
          <JsonTree document={block.document} at={block.at} />
        </DocumentCard>
      );
    case "link":
      return (
        <article className="document-card prose">
          <header>resource link{block.mimeType && ` · ${block.mimeType}`}</header>
          <p>{block.name}</p>
          <p className="mono">
            <Link href={block.uri ?? ""}>{block.uri}</Link>
          </p>
          <p className="muted">{block.description}</p>
        </article>
      );
  }
}

const fileNameOf = ({ medium, mimeType }: BlockOf<"media">) =>
  `${medium}.${mimeType?.match(/\/([a-z0-9]{2,5})\b/)?.[1] ?? "bin"}`;

type Mode = "Tree" | "Text" | "Markdown";

function TextBlock({ block }: { block: BlockOf<"text"> }) {
  const { document, json } = block;
  const [mode, setMode] = useState<Mode>(
    json ? "Tree" : block.mimeType?.startsWith("text/markdown") ? "Markdown" : "Text",
  );
  const modes = (
    <Segments
      label="Show as"
      options={json ? ["Tree", "Text"] : ["Text", "Markdown"]}
      value={mode}
      onChange={setMode}
    />
  );
  return (
    <DocumentCard
      title={titleOf(block, "text", block.bytes)}
      modes={modes}
      document={document}
      fileName={json ? "result.json" : "result.txt"}
    >
      {mode === "Tree" && <JsonTree document={document} />}
      {mode === "Text" && <TextView document={document} />}
      {mode === "Markdown" && (
        <Suspense>
          <Markdown text={block.preview} />
          {block.cut && <p className="tone-warning">Only the beginning is shown as Markdown. Text has the rest.</p>}
        </Suspense>
      )}
    </DocumentCard>
  );
}

export function Blocks({ document }: { document: DocumentRef }) {
  const { data: result, error } = useCommand("result_view", { document });
  if (error) return <FailureCard failure={error} />;
  if (!result) return <p className="muted result-note">Reading the result…</p>;
  if (result.blocks.length === 0)
    return <Empty title="No content">The reply holds no blocks. Raw shows it as received.</Empty>;
  return (
    <>
      {result.blocks.map((block, index) => (
        <BlockView key={index} block={block} />
      ))}
      {result.omitted > 0 && (
        <p className="muted result-note">{plural(result.omitted, "more block")} in the raw reply.</p>
      )}
    </>
  );
}
