import { rpc, useCalls, useServers } from "../../backend";
import { Empty } from "../../components/Empty";
import { Checkbox } from "../../components/Input";
import { JsonEditor } from "../../components/JsonEditor";
import { Select } from "../../components/Select";
import { compactJson, describeProblem, indentJson, parseJson } from "../../lib/json";
import { useSelection } from "../../state/selection";
import { useViewState, writeViewState } from "../../state/viewState";
import { CallResult } from "../result/CallResult";
import { RunButton } from "../result/RunButton";
import { isReachable } from "../servers/actions";
import "./message.css";

type Frame = { server: string | null; text: string; freshId: boolean };

const PING: Frame = { server: null, text: indentJson('{"jsonrpc":"2.0","id":1,"method":"ping"}'), freshId: true };

export function editAndResend(server: string, text: string) {
  writeViewState("frame", {
    server,
    text: parseJson(text).problem ? text : indentJson(text.trim()),
    freshId: true,
  } satisfies Frame);
  writeViewState("frame-call", null);
  useSelection.setState({ detail: "send" });
}

/** Sends a frame typed by hand, valid or not. */
export function SendPane() {
  const [frame, setFrame] = useViewState("frame", PING);
  const [callId, setCallId] = useViewState<number | null>("frame-call", null);
  const call = useCalls().find(({ id }) => id === callId);
  const selected = useSelection((selection) => selection.server);
  const connected = useServers()
    .filter(isReachable)
    .map(({ name }) => name);
  // A frame meant for one server never goes to another unasked.
  const server = frame.server ?? connected.find((name) => name === selected) ?? connected[0];
  if (server === undefined)
    return <Empty title="No server is connected">Connect one, and you can send it any frame that you type.</Empty>;

  const { problem } = parseJson(frame.text);
  const isConnected = connected.includes(server);
  const start = async () => {
    // A line break would end a stdio frame early, so JSON that has one is put on one line.
    const text = !problem && frame.text.includes("\n") ? compactJson(frame.text) : frame.text;
    setFrame({ ...frame, server });
    setCallId(await rpc("frame_send", { server, text, freshId: frame.freshId && !problem }));
  };
  const options = [...new Set([server, ...connected])].map((name) => ({
    value: name,
    label: connected.includes(name) ? name : `${name} (not connected)`,
  }));
  return (
    <div className="detail send">
      <header className="row">
        <h2 className="grow">Send a frame</h2>
        <Select
          label="To"
          inlineLabel
          value={server}
          options={options}
          onChange={(server) => setFrame({ ...frame, server })}
        />
      </header>
      <JsonEditor label="Frame" value={frame.text} onChange={(text) => setFrame({ ...frame, text })} />
      {problem && <p className="tone-warning">{describeProblem(problem)}. It can still be sent, exactly as typed.</p>}
      <RunButton label="Send" call={call} start={isConnected ? start : undefined}>
        <Checkbox checked={frame.freshId} onChange={(freshId) => setFrame({ ...frame, freshId })}>
          Use a fresh id
        </Checkbox>
      </RunButton>
      <CallResult call={call} hint="The frame goes out as you typed it, on one line, and its reply shows here." />
    </div>
  );
}
