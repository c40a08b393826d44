import { create } from "zustand";
import { rpc, useCommand } from "../../backend";
import type { QuestionRef, TypedAnswer } from "../../generated/api";
import { writeViewState } from "../../state/viewState";

const NONE: QuestionRef[] = [];

/** What servers wait to hear from the user, oldest first. */
export const useQuestions = () => useCommand("questions", {}, ["servers"]).data ?? NONE;

/** The tray stays folded until a question newer than `foldedAt` comes. */
export const useTray = create<{ shown: number | null; foldedAt: number }>(() => ({ shown: null, foldedAt: 0 }));

export function showQuestion(id: number) {
  useTray.setState({ shown: id, foldedAt: 0 });
  setTimeout(() => document.querySelector<HTMLElement>(".question")?.focus());
}

export const draftKey = (id: number) => `answer:${id}`;

export async function answer(id: number, answer: TypedAnswer) {
  await rpc("question_answer", { id, answer });
  writeViewState(draftKey(id), undefined);
}

export const reject = (id: number, action: "decline" | "cancel") => answer(id, { action });
