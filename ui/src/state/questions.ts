import { create } from "zustand";
import { rpc, useCommand } from "../backend";
import type { QuestionRef, TypedAnswer } from "../generated/api";
import { writeViewState } from "./viewState";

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

/** A question's card stays until Rust's next list comes, so it can be pressed once more. */
const answered = new Set<number>();

export async function answer(id: number, answer: TypedAnswer) {
  if (answered.has(id)) return;
  answered.add(id);
  try {
    await rpc("question_answer", { id, answer });
  } catch (error) {
    answered.delete(id);
    throw error;
  }
  writeViewState(draftKey(id), undefined);
}

export const reject = (id: number, action: "decline" | "cancel") => answer(id, { action });
