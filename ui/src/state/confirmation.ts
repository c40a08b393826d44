import type { ReactNode } from "react";
import { create } from "zustand";

type Confirmation = { title: string; body: ReactNode; action: string; danger?: boolean; run: () => Promise<unknown> };

export const useConfirmation = create<{ confirmation: Confirmation | null }>(() => ({ confirmation: null }));

/** Runs an action once the user agrees to it. */
export const askFirst = (confirmation: Confirmation) => useConfirmation.setState({ confirmation });
