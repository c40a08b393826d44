import { useQuery } from "@tanstack/react-query";
import { commandQuery, queryClient, rpc, useCommand } from "../backend";
import type { ChatSettings, Row, SavedModel, TokenSplit } from "../generated/api";
import { showView } from "./layout";
import { readViewState, useViewState, writeViewState } from "./viewState";

const NO_MODELS: SavedModel[] = [];

export const useModels = () => useCommand("models", {}, ["chat"]).data ?? NO_MODELS;

/** What is being typed over a part of the open chat, which `part` names. Null while that is not being edited. */
export function useChatEdit(part: string) {
  const chat = useQuery({ ...commandQuery("chat", {}, ["chat"]), select: ({ id }) => id }).data;
  return useViewState<string | null>(`chat-edit:${chat} ${part}`, null);
}

export const useChatSettings = () => useCommand("chat_settings", {}, ["chat"]).data;

/** The model of the open chat, which answers sampling requests too. */
export function useChosenModel(): SavedModel | undefined {
  const name = useChatSettings()?.model;
  return useModels().find((model) => model.name === name);
}

/** A model's row of the timeline in full. */
export const useStep = ({ capture, seq, status, method }: Row) =>
  useCommand("chat_step", { record: { capture, seq } }, [], { version: [status, method] });

export const totalOf = (tokens: TokenSplit) =>
  tokens.definitions + tokens.system + tokens.conversation + tokens.results;

let lastChange: Promise<unknown> = Promise.resolve();

/** Runs after every change that was asked for before it, so that a message never overtakes a setting. */
export function inTurn<T>(change: () => Promise<T>): Promise<T> {
  const done = lastChange.then(change);
  lastChange = done.catch(() => {});
  return done;
}

export const changeChatSettings = (changes: (settings: ChatSettings) => Partial<ChatSettings>) =>
  inTurn(async () => {
    const before = await rpc("chat_settings", {});
    const settings = { ...before, ...changes(before) };
    await rpc("chat_settings_set", { settings });
    queryClient.setQueryData(commandQuery("chat_settings", {}).queryKey, settings);
  });

export const CHAT_DRAFT = "chat-draft";

/** Sends a request in a new chat. Without a model it waits in the box there, after what was typed before. */
export async function askModel(text: string, hasModel: boolean) {
  if (hasModel) {
    await inTurn(() => rpc("chat_switch", { chat: null }));
    await inTurn(() => rpc("chat_send", { text, inPlaceOf: null }));
  } else {
    const draft = readViewState<string>(CHAT_DRAFT) ?? "";
    if (!draft.includes(text)) writeViewState(CHAT_DRAFT, `${draft}\n${text}`.trim());
  }
  showView("chat");
}
