import { rpc } from "../backend";
import type { ServerId } from "../generated/api";
import { indentJson, parseJson } from "../lib/json";
import { useSelection } from "./selection";
import { useViewState, writeViewState } from "./viewState";

type Frame = { server: ServerId | null; text: string; freshId: boolean };

const PING: Frame = { server: null, text: indentJson('{"jsonrpc":"2.0","id":1,"method":"ping"}'), freshId: true };

/** What the Send tab holds, and the id of the call that it last made. */
export const useFrame = () => useViewState("frame", PING);
export const useFrameCall = () => useViewState<number | null>("frame-call", null);

export function editAndResend(server: ServerId, text: string) {
  const shown = parseJson(text).problem ? text : indentJson(text.trim());
  writeViewState("frame", { server, text: shown, freshId: true } satisfies Frame);
  writeViewState("frame-call", null);
  useSelection.setState({ detail: "send" });
}

/** Sends a recorded frame as it is, but for its id, and shows the reply in the Send tab. */
export async function sendAgain(server: ServerId, text: string) {
  editAndResend(server, text);
  writeViewState("frame-call", await rpc("frame_send", { server, text, freshId: !parseJson(text).problem }));
}
