import { pickPath, rpc } from "../../backend";
import type { EvalCase, EvalOrder, ServerId, ServerView } from "../../generated/api";
import { plural } from "../../lib/format";
import { inTurn } from "../../state/chat";
import { askFirst } from "../../state/confirmation";
import { editCase } from "../../state/evals";
import { restorePanes, showView } from "../../state/layout";
import { attempt } from "../../state/toasts";

export function addCase(server: ServerId) {
  const lists = { calls: [], never: [], answerContains: [] };
  const expect = { ...lists, choice: null, noCall: true, maxTokens: null, maxSteps: null, untilAnswer: false };
  const empty = { name: "", system: "", turns: [""], expect, results: "{}", minPassRate: 1, isDraft: false };
  editCase({ server, case: empty, isNew: true });
}

export const acceptDraft = (server: ServerId, draft: EvalCase) =>
  attempt(rpc("eval_put", { server, case: { ...draft, isDraft: false }, previous: draft }));

export function removeCase(server: ServerId, evalCase: EvalCase) {
  const { name, isDraft } = evalCase;
  const run = () => rpc("eval_remove", { server, case: evalCase });
  if (isDraft) return attempt(run());
  const body = "Its prompt and expectations are deleted, from the linked file too if there is one.";
  askFirst({ title: `Remove ${name}?`, body, action: "Remove", danger: true, run });
}

export const runEvals = (server: ServerId, order: EvalOrder) => attempt(rpc("eval_run", { server, order }));

export const runEvalsWithWrites = ({ id, name }: ServerView, order: EvalOrder) =>
  askFirst({
    title: "Let the model run tools that may write?",
    body: `Where a case needs a result, whatever the model chooses is run on ${name}, in each of ${plural(order.runs, "run")}.`,
    action: "Run",
    danger: true,
    run: () => rpc("eval_run", { server: id, order: { ...order, runsWritingTools: true } }),
  });

export async function linkCases({ id, name }: ServerView, isNew: boolean) {
  const path = await (isNew ? pickPath("save", `${name}.evals.json`) : pickPath("file"));
  if (path !== null) await rpc("eval_link", { server: id, path });
}

export async function openRunAsChat(server: ServerId, model: string, name: string, run: number) {
  await inTurn(() => rpc("eval_open_as_chat", { server, model, name, run }));
  restorePanes();
  showView("chat");
}
