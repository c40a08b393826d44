import { create } from "zustand";
import { toFailure } from "../backend";
import type { CallText, Severity } from "../generated/api";

export type Toast = { severity: Severity; message: string };

/** The outcome of the last action that has no place of its own to show it. */
export const useToast = create<{ toast: Toast | null }>(() => ({ toast: null }));

export const showToast = (toast: Toast | null) => useToast.setState({ toast });

/** Lets an action run on, and tells the user if it fails. */
export async function attempt(action: Promise<unknown>) {
  await action.catch((error) => {
    const { message, fix } = toFailure(error);
    showToast({ severity: "error", message: fix ? `${message}\n${fix}` : message });
  });
}

/** Call it during the click: WebKit lets a page write only then, so a text that is still to come is promised to it. */
export async function copyText(text: string | Promise<string>) {
  const blob = Promise.resolve(text).then((text) => new Blob([text], { type: "text/plain" }));
  await Promise.all([blob, navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })])]);
  showToast({ severity: "info", message: "Copied" });
}

/** Likewise for a command, which may need variables in place of its secrets. */
export async function copyCommand(command: Promise<CallText>) {
  await copyText(command.then(({ text }) => text));
  const { variables } = await command;
  const message = `Copied without secrets. Set ${variables.join(", ")} to run it.`;
  if (variables.length > 0) showToast({ severity: "info", message });
}
