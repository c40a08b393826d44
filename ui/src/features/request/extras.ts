import type { CallExtras, ItemDetail, ItemRef, ServerView } from "../../generated/api";
import { asObject, asString, compactJson, describeProblem, parseJson } from "../../lib/json";
import { itemId } from "../../state/selection";
import { useViewState } from "../../state/viewState";

/** What a call carries besides its arguments. */
export function useExtras(item: ItemRef, server: ServerView, detail: ItemDetail | undefined) {
  const [metaText, setMetaText] = useViewState(`meta:${itemId(item)}`, "{}");
  const [wantsTask, setWantsTask] = useViewState(`task:${itemId(item)}`, false);
  const { value, problem } = parseJson(metaText.trim() || "{}");
  const fields = asObject(value);
  // Only in this revision does the client choose.
  const taskSupport = server.handshake?.revision === "2025-11-25" && detail ? taskSupportOf(detail) : undefined;
  const asTask = wantsTask && taskSupport === "optional";
  const extras: CallExtras | undefined = fields && { meta: fields.size > 0 ? compactJson(metaText) : null, asTask };
  return {
    extras,
    problem: fields ? undefined : `_meta: ${problem ? describeProblem(problem) : "it is a JSON object, such as {}"}`,
    metaText,
    setMetaText,
    taskSupport,
    asTask,
    setWantsTask,
  };
}

function taskSupportOf({ raw }: ItemDetail) {
  const execution = raw.includes("taskSupport") ? asObject(parseJson(raw).value)?.get("execution") : undefined;
  return asString(asObject(execution)?.get("taskSupport"));
}
