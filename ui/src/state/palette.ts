import { useEffect, useEffectEvent } from "react";
import { create } from "zustand";
import { useShortcut } from "../lib/hooks";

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
export const actionsOnScreen = new Set<Entry>();

/** Has the palette list an action while the component is shown and `run` is given. */
export function usePaletteAction(label: string, run: (() => void) | undefined, shortcut?: string) {
  const act = useEffectEvent(() => run?.());
  const isAvailable = run !== undefined;
  useEffect(() => {
    if (!isAvailable) return;
    const entry = { label, shortcut, run: () => act() };
    actionsOnScreen.add(entry);
    return () => void actionsOnScreen.delete(entry);
  }, [label, shortcut, isAvailable]);
}

/** The same, for an action that has a key. A focused part with `data-own-keys` keeps the key to itself. */
export function useShortcutAction(label: string, shortcut: string, run: (() => void) | undefined) {
  useShortcut(shortcut, ({ target }) => (target as Element).closest("[data-own-keys]") || run?.());
  usePaletteAction(label, run, shortcut);
}
