import { Copy } from "lucide-react";
import type { ReactNode } from "react";
import { Button, IconButton } from "../../components/Button";
import type { CompressedPart, CountedText } from "../../generated/api";
import { formatBytes, plural } from "../../lib/format";
import { attempt, copyText } from "../../state/toasts";
import { withControlPictures } from "../../widgets/document/TextView";

/** One text of a result: the original on the left, and what a model would get on the right. */
export function PartView({ part, onMore }: { part: CompressedPart; onMore: () => void }) {
  const { label, original, compressed, transform } = part;
  return (
    <section className="compare-part" aria-label={label}>
      <Side title="Original" detail={label} text={original} onMore={onMore}>
        {withControlPictures(original.start)}
      </Side>
      <Side
        title="Compressed"
        detail={transform}
        text={compressed}
        onMore={onMore}
        action={
          !compressed.cut && <IconButton icon={Copy} label="Copy" onPress={() => attempt(copyText(compressed.start))} />
        }
      >
        {transform === "unchanged" ? withControlPictures(compressed.start) : withMarks(compressed.start)}
      </Side>
      <p className={part.isShort ? "tone-warning" : "muted"}>{part.note}</p>
    </section>
  );
}

type SideProps = {
  title: string;
  detail: string;
  text: CountedText;
  action?: ReactNode;
  onMore: () => void;
  children: ReactNode;
};

function Side({ title, detail, text, action, onMore, children }: SideProps) {
  return (
    <article className="compare-side">
      <header className="row">
        <strong>{title}</strong>
        <span className="grow truncate muted">{detail}</span>
        <span className="mono muted">{plural(text.tokens, "token")}</span>
        {action}
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <section className="text-view" tabIndex={0} aria-label={`${title} text`}>
        <span className="text-slice">{children}</span>
        {text.cut && (
          <p className="row text-more">
            <Button onPress={onMore}>Show more</Button>
            <span className="muted">{formatBytes(text.bytes)} in all</span>
          </p>
        )}
      </section>
    </article>
  );
}

/** Sets apart the lines that stand for something left out. */
const withMarks = (text: string) =>
  withControlPictures(text)
    .split(/^(… .*|\[Left out .*\])$/m)
    .map((piece, index) =>
      index % 2 ? (
        <span key={index} className="compare-gap">
          {piece}
        </span>
      ) : (
        piece
      ),
    );
