import { Channel, invoke } from "@tauri-apps/api/core";
import type { AppInput, AppView, Commands, Failure, Topic } from "../generated/api";
import { invokeInBrowser, subscribeInBrowser } from "./browser";

export type Command = keyof Commands;
export type Input<C extends Command> = Commands[C]["input"];
export type Output<C extends Command> = Commands[C]["output"];

/** Runs a command in Rust. Rejects with a `Failure`, whatever went wrong. */
export function rpc<C extends Command>(command: C, input: Input<C>): Promise<Output<C>> {
  return shell("rpc", { command, input });
}

export function subscribe(onChange: (topics: Topic[]) => void): Promise<void> {
  if (import.meta.env.DEV) return subscribeInBrowser(onChange);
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

export const openDeveloperTools = () => shell<void>("open_developer_tools", {});

/** What `merak render` wants drawn. */
export type RenderJob = {
  app: AppView;
  input: AppInput;
  options: { theme: "light" | "dark"; width: number | null; host: string };
};

/** The further commands of `render.html`, which `operations::apps::render` answers. */
type RenderCommands = {
  render_job: { input: object; output: RenderJob };
  render_settled: { input: object; output: null };
  render_picture: { input: { width: number; height: number }; output: null };
  render_failed: { input: { message: string }; output: null };
};

export function renderRpc<C extends keyof RenderCommands>(command: C, input: RenderCommands[C]["input"]) {
  return shell<RenderCommands[C]["output"]>("rpc", { command, input });
}

/** What the page keeps from one run of the window to the next. */
export const readPreferences = () => shell<Record<string, unknown>>("preferences", {});

export const writePreference = (key: string, value: unknown) => shell<void>("preference_set", { key, value });

function shell<T>(name: string, input: Record<string, unknown>): Promise<T> {
  const outcome: Promise<T> = import.meta.env.DEV ? invokeInBrowser(name, input) : invoke(name, input);
  return outcome.catch((error) => Promise.reject(toFailure(error)));
}

export function toFailure(error: unknown): Failure {
  if (typeof error === "object" && error !== null && "code" in error && "detail" in error) return error as Failure;
  const message = error instanceof Error ? error.message : String(error);
  return { code: "internal", message, side: "merak", fix: null, step: null, exit: null, detail: [], position: null };
}
