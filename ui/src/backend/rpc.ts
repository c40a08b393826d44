import { Channel, invoke } from "@tauri-apps/api/core";
import type { Commands, Failure, Topic } from "../generated/api";

export type Command = keyof Commands;
export type Input<C extends Command> = Commands[C]["input"];
export type Output<C extends Command> = Commands[C]["output"];

/** Runs a command in Rust. Rejects with a `Failure`, whatever went wrong. */
export function rpc<C extends Command>(command: C, input: Input<C>): Promise<Output<C>> {
  return shell("rpc", { command, input });
}

export function subscribe(onChange: (topics: Topic[]) => void): Promise<void> {
  return shell("subscribe", { channel: new Channel(onChange) });
}

/** Opens an http(s) link outside the window. Ask the user first. */
export function openLink(url: string): Promise<void> {
  return shell("open_link", { url });
}

/** Shows the system's file dialog; null when it is dismissed. */
export function pickPath(kind: "folder" | "file" | "save", suggestion: string | null = null): Promise<string | null> {
  return shell("pick_path", { kind, suggestion });
}

/** What the page keeps from one run of the window to the next. */
export const readPreferences = () => shell<Record<string, unknown>>("preferences", {});

export const writePreference = (key: string, value: unknown) => shell<void>("preference_set", { key, value });

function shell<T>(name: string, input: Record<string, unknown>): Promise<T> {
  return invoke<T>(name, input).catch((error) => Promise.reject(toFailure(error)));
}

export function toFailure(error: unknown): Failure {
  if (typeof error === "object" && error !== null && "code" in error && "detail" in error) return error as Failure;
  const message = error instanceof Error ? error.message : String(error);
  return { code: "internal", message, side: "merak", fix: null, step: null, exit: null, detail: [], position: null };
}
