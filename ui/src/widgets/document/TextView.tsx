import { useState } from "react";
import { useCommand } from "../../backend";
import { Button } from "../../components/Button";
import { JsonText } from "../../components/JsonText";
import type { DocumentRef } from "../../generated/api";
import { formatBytes } from "../../lib/format";
import "./document.css";

const SLICE_BYTES = 16 * 1024;

type Props = { document: DocumentRef; pretty?: boolean };

/** A text of any size, read from Rust a slice at a time. */
export function TextView({ document, pretty = false }: Props) {
  return (
    <div className="text-view">
      <Slice key={JSON.stringify([document, pretty])} document={document} pretty={pretty} offset={0} />
    </div>
  );
}

function Slice({ document, pretty, offset }: Required<Props> & { offset: number }) {
  const { data: slice, error } = useCommand("text_slice", { document, offset, limit: SLICE_BYTES, pretty });
  const [showsNext, setShowsNext] = useState(false);
  if (error) return <p className="tone-error">{error.message}</p>;
  if (!slice) return <p className="muted">Loading…</p>;
  return (
    <>
      {!slice.valid && <p className="tone-warning">Not UTF-8. Bad bytes are shown as \xNN.</p>}
      <span className="text-slice">{pretty ? <JsonText text={slice.text} /> : withControlPictures(slice.text)}</span>
      {slice.bytes === 0 && <span className="muted">empty</span>}
      {slice.next !== null &&
        (showsNext ? (
          <Slice document={document} pretty={pretty} offset={slice.next} />
        ) : (
          <p className="row text-more">
            <Button onPress={() => setShowsNext(true)}>Show more</Button>
            <span className="muted">
              {formatBytes(slice.next)} of {formatBytes(slice.bytes)}
            </span>
          </p>
        ))}
    </>
  );
}

/** Control codes have no glyphs, so each is shown as its Unicode picture, such as ␛. Line ends and tabs stay. */
export const withControlPictures = (text: string) =>
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
  text.replace(/[\x00-\x08\x0b\x0c\x0e-\x1f]|\r(?!\n)/g, (code) => String.fromCharCode(0x2400 + code.charCodeAt(0)));
