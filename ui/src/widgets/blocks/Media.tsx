import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { rpc } from "../../backend";
import { Button } from "../../components/Button";
import type { DocumentRef } from "../../generated/api";
import { formatBytes } from "../../lib/format";
import type { BlockOf } from "./BlockView";

const SHOWN_UNASKED = 2_000_000;
const SLICE_BYTES = 1 << 20;

export function Media({ block }: { block: BlockOf<"media"> }) {
  const { document, medium, mimeType, bytes } = block;
  const [isWanted, setWanted] = useState(bytes <= SHOWN_UNASKED);
  const [isBroken, setBroken] = useState(false);
  const { data: base64, error } = useQuery({
    queryKey: ["media", document],
    queryFn: () => readWhole(document),
    enabled: isWanted && medium !== "blob",
    gcTime: 0,
  });
  if (medium === "blob") return <p className="muted">Binary data. Save it to a file to open it.</p>;
  if (!isWanted)
    return (
      <Button onPress={() => setWanted(true)}>
        Show the {medium} ({formatBytes(bytes)})
      </Button>
    );
  if (error) return <p className="tone-error">{error.message}</p>;
  if (isBroken)
    return (
      <p className="tone-warning">This cannot be decoded as {mimeType ?? medium}. Save it to a file to look closer.</p>
    );
  if (base64 === undefined) return <p className="muted">Loading…</p>;
  const source = {
    src: `data:${mimeType?.match(/^[\w.+-]+\/[\w.+-]+/)?.[0] ?? ""};base64,${base64}`,
    onError: () => setBroken(true),
  };
  if (medium === "image") return <img className="result-image" alt="From the server" {...source} />;
  return <audio className="result-audio" controls preload="none" {...source} />;
}

async function readWhole(document: DocumentRef): Promise<string> {
  let whole = "";
  for (let offset: number | null = 0; offset !== null; ) {
    const slice: { text: string; next: number | null } = await rpc("text_slice", {
      document,
      offset,
      limit: SLICE_BYTES,
      pretty: false,
    });
    whole += slice.text;
    offset = slice.next;
  }
  return whole;
}
