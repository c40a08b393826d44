import { create } from "zustand";
import { rpc, useCommand, useServers } from "../backend";
import type { EvalCase, EvalOrder, ServerId } from "../generated/api";
import { inTurn, useChosenModel, useModels } from "./chat";
import { useSelection } from "./selection";
import { useViewState } from "./viewState";

export type EditedCase = { server: ServerId; case: EvalCase; isNew: boolean };

/** What the dialog of a case is open for, if it is. */
export const useCaseDialog = create<{ editing: EditedCase | null }>(() => ({ editing: null }));

export const editCase = (editing: EditedCase | null) => useCaseDialog.setState({ editing });

export const saveChatAsCase = async () =>
  editCase({ ...(await inTurn(() => rpc("eval_case_of_chat", {}))), isNew: true });

type EvalChoices = { model: string | null; compared: string | null; runs: number };

export const useEvalChoices = () => useViewState<EvalChoices>("eval-choices", { model: null, compared: null, runs: 5 });

/** The order that would run all of a server's evals. */
export function useEvalOrder(): EvalOrder {
  const [[choices], chatModel, names] = [useEvalChoices(), useChosenModel(), useModels().map(({ name }) => name)];
  const model = names.find((name) => name === choices.model) ?? chatModel?.name ?? names[0];
  const compared = names.find((name) => name === choices.compared && name !== model);
  const models = [model, compared].filter((name) => name !== undefined);
  return { models, runs: choices.runs, only: null, runsWritingTools: false };
}

/** The selected server's evals, or else those of the first one, with the order that would run them all. */
export function useEvals() {
  const selected = useSelection((selection) => selection.server);
  const servers = useServers().filter(({ observed }) => !observed);
  const server = servers.find(({ id }) => id === selected) ?? servers[0];
  const order = useEvalOrder();
  const answer = useCommand("evals", server ? { server: server.id, order } : null, ["evals", "servers"], { gcTime: 0 });
  return { server, order, evals: answer.data, error: answer.error };
}
