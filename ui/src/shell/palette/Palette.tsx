import { type KeyboardEvent, useEffect, useId, useMemo, useState } from "react";
import { Dialog, Modal, ModalOverlay } from "react-aria-components";
import { Boundary } from "../../components/Boundary";
import { Input } from "../../components/Input";
import { formatCount } from "../../lib/format";
import { MODIFIER } from "../../lib/hooks";
import { moveCursor } from "../../lib/lists";
import { type Entry, usePalette } from "../../state/palette";
import { useEntries } from "./entries";
import { rank } from "./rank";
import "./palette.css";

const MAX_SHOWN = 100;
const PAGE = 10;

const close = () => usePalette.setState({ isOpen: false });

/** Reaches every server, item and action by a few letters of its name. */
export function Palette() {
  const { isOpen } = usePalette();
  return (
    <ModalOverlay className="overlay" isOpen={isOpen} onOpenChange={close} isDismissable>
      <Modal className="modal">
        <Dialog className="dialog palette" aria-label="Commands">
          <Boundary>
            <Finder />
          </Boundary>
        </Dialog>
      </Modal>
    </ModalOverlay>
  );
}

function Finder() {
  const id = useId();
  const entries = useEntries();
  const [query, setQuery] = useState("");
  const [cursor, setCursor] = useState(0);
  const found = useMemo(() => rank(entries, query), [entries, query]);
  const shown = found.slice(0, MAX_SHOWN);
  const active = Math.min(cursor, shown.length - 1);
  useEffect(() => {
    document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: "nearest" });
  }, [id, active]);

  const run = (entry: Entry | undefined) => {
    if (!entry) return;
    close();
    entry.run();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Enter" && !event.nativeEvent.isComposing) run(shown[active]);
    const next = ["Home", "End"].includes(event.key) ? undefined : moveCursor(event.key, active, shown.length, PAGE);
    if (next !== undefined) setCursor(next);
    if (next !== undefined || event.key === "Enter") event.preventDefault();
  };
  return (
    <>
      <Input
        autoFocus
        role="combobox"
        aria-label="Find a server, an item or an action"
        aria-expanded
        aria-controls={id}
        aria-activedescendant={active < 0 ? undefined : `${id}-${active}`}
        placeholder="Find a server, an item or an action"
        value={query}
        onChange={(text) => {
          setQuery(text);
          setCursor(0);
        }}
        onKeyDown={onKeyDown}
      />
      <div id={id} className="palette-list" role="listbox" aria-label="Matches">
        {shown.map((entry, index) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents: the text box takes the keys
          <div
            key={index}
            id={`${id}-${index}`}
            className="palette-entry"
            role="option"
            tabIndex={-1}
            aria-selected={index === active}
            onClick={() => run(entry)}
          >
            <span className={entry.isCode ? "mono truncate" : "truncate"}>{entry.label}</span>
            <span className="grow muted truncate">{entry.context}</span>
            {entry.shortcut && <kbd className="muted">{formatShortcut(entry.shortcut)}</kbd>}
          </div>
        ))}
      </div>
      <p className="palette-note muted" role="status">
        {found.length === 0 && "Nothing matches. A server's items are listed once it is connected."}
        {found.length > MAX_SHOWN && `${formatCount(found.length - MAX_SHOWN)} more. Type on to narrow them down.`}
      </p>
    </>
  );
}

const formatShortcut = (shortcut: string) =>
  shortcut
    .replace(/\+([A-Z])$/, "+Shift $1")
    .replace(/\+[a-z]$/, (key) => key.toUpperCase())
    .replace("Mod+", `${MODIFIER} `);
