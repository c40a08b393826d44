import { nameOf, rpc, useCalls, useServers } from "../../../backend";
import { Empty } from "../../../components/Empty";
import { Checkbox } from "../../../components/Input";
import { JsonEditor } from "../../../components/JsonEditor";
import { Select } from "../../../components/Select";
import { compactJson, describeProblem, parseJson } from "../../../lib/json";
import { useFrame, useFrameCall } from "../../../state/frames";
import { useSelection } from "../../../state/selection";
import { isReachable } from "../../../state/servers";
import { CallResult } from "../call/CallResult";
import { RunButton } from "../call/RunButton";
import "./message.css";

/** Sends a frame typed by hand, valid or not. */
export function SendPane() {
  const [frame, setFrame] = useFrame();
  const [callId, setCallId] = useFrameCall();
  const call = useCalls().find(({ id }) => id === callId);
  const selected = useSelection((selection) => selection.server);
  const servers = useServers();
  const connected = servers.filter(isReachable).map(({ id }) => id);
  // A frame meant for one server never goes to another unasked.
  const server = frame.server ?? connected.find((id) => id === selected) ?? connected[0];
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
  const options = [...new Set([server, ...connected])].map((id) => ({
    value: id,
    label: `${nameOf(servers, id)}${connected.includes(id) ? "" : " (not connected)"}`,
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
