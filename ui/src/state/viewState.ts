import { useCallback } from "react";
import { create } from "zustand";
import { type Output, rpc, writePreference } from "../backend";

// What the page would lose in a reload (selection, drafts, layout) is mirrored to Rust, as JSON by key.
const useValues = create<ReadonlyMap<string, unknown>>(() => new Map());
const unsent = new Set<string>();
let sending = false;

/** These outlast the window too. */
const isPreference = (key: string) => key === "theme" || key.startsWith("layout:");

export function restoreViewState(preferences: Record<string, unknown>, stored: Output<"view_state">) {
  const parsed = Object.entries(stored).map(([key, text]) => [key, JSON.parse(text ?? "null")] as const);
  useValues.setState(new Map([...Object.entries(preferences), ...parsed]), true);
}

export function readViewState<T>(key: string): T | undefined {
  return useValues.getState().get(key) as T | undefined;
}

export function writeViewState(key: string, value: unknown) {
  useValues.setState((values) => new Map(values).set(key, value), true);
  unsent.add(key);
  if (!sending) void send();
}

// One write at a time, so that an older value never overtakes a newer one.
async function send() {
  sending = true;
  try {
    for (const key of unsent) {
      unsent.delete(key);
      const value = readViewState(key);
      if (isPreference(key)) await writePreference(key, value ?? null);
      else await rpc("view_state_set", { key, value: JSON.stringify(value) ?? null });
    }
  } finally {
    sending = false;
  }
}

/** Like `useState`, but shared by key and kept across a reload. The value must survive JSON. */
export function useViewState<T>(key: string, initial: T): [T, (value: T) => void] {
  const value = useValues((values) => values.get(key)) as T | undefined;
  return [value ?? initial, useCallback((next: T) => writeViewState(key, next), [key])];
}
