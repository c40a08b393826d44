import { create } from "zustand";
import { toFailure } from "../backend";
import type { Severity } from "../generated/api";

export type Toast = { severity: Severity; message: string };

/** The outcome of the last action that has no place of its own to show it. */
export const useToast = create<{ toast: Toast | null }>(() => ({ toast: null }));

export const showToast = (toast: Toast | null) => useToast.setState({ toast });

/** Lets an action run on, and tells the user if it fails. */
export function attempt(action: Promise<unknown>) {
  action.catch((error) => {
    const { message, fix } = toFailure(error);
    showToast({ severity: "error", message: fix ? `${message}\n${fix}` : message });
  });
}
