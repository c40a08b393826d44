import { useEffect, useEffectEvent } from "react";
import { create } from "zustand";
import { useShortcut } from "../../lib/hooks";

/** Something that the palette can do or go to. */
export type Entry = {
  label: string;
  /** Where it is from, such as its server. It is searched too. */
  context?: string;
  shortcut?: string;
  isCode?: boolean;
  run: () => void;
};

export const usePalette = create(() => ({ isOpen: false }));

export const openPalette = () => usePalette.setState({ isOpen: true });

/** The actions of the parts that are on screen now. */
export const offered = new Set<Entry>();

/** Has the palette list an action while the component is shown and `run` is given. */
export function useOffer(label: string, run: (() => void) | undefined, shortcut?: string) {
  const act = useEffectEvent(() => run?.());
  const isOffered = run !== undefined;
  useEffect(() => {
    if (!isOffered) return;
    const entry = { label, shortcut, run: () => act() };
    offered.add(entry);
    return () => void offered.delete(entry);
  }, [label, shortcut, isOffered]);
}

/** The same, for an action that has a key. */
export function useAction(label: string, shortcut: string, run: (() => void) | undefined) {
  useShortcut(shortcut, () => run?.());
  useOffer(label, run, shortcut);
}
