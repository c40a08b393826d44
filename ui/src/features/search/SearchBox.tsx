import { useEffect, useRef, useState } from "react";
import { rpc } from "../../backend";
import { Input } from "../../components/Input";
import { MODIFIER, useShortcut } from "../../lib/hooks";
import { useFound } from "../../state/search";
import { selectItem, setSearch, useSelection } from "../../state/selection";
import { attempt } from "../../state/toasts";
import "./search.css";

/** Finds items by their words, and tools by what a user would ask of them. */
export function SearchBox() {
  const search = useSelection((selection) => selection.search);
  const found = useFound();
  const input = useRef<HTMLInputElement>(null);
  useShortcut("Mod+k", () => {
    input.current?.focus();
    input.current?.select();
  });

  // Enter may come before the ranking does.
  const [isEntering, setEntering] = useState(false);
  useEffect(() => {
    if (!isEntering || found?.isWaiting) return;
    setEntering(false);
    if (found?.items[0]) selectItem(found.items[0]);
    document.querySelector<HTMLElement>(".item-list")?.focus();
  }, [isEntering, found]);

  return (
    <div className="search">
      <Input
        ref={input}
        aria-label="Search items"
        placeholder="Search or ask"
        value={search}
        onChange={(text) => {
          // The model loads while the rest is typed.
          if (!search) attempt(rpc("embeddings_wake", {}));
          setEntering(false);
          setSearch(text);
        }}
        onKeyDown={({ key, nativeEvent }) => {
          if (nativeEvent.isComposing) return;
          if (key === "Escape") setSearch("");
          if (key === "ArrowDown" || key === "Enter") setEntering(true);
        }}
      />
      {!search && <kbd className="muted">{MODIFIER} K</kbd>}
    </div>
  );
}
