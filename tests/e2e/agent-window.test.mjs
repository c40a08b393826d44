import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { environment, MERAK, startAgent, writeServer } from "./agent-helpers.mjs";
import { Key, labelled, openMessage, windowTest } from "./harness/index.mjs";

windowTest("an agent mends its server while a person watches and steers", {}, async (window, t) => {
  const { client, use } = await startAgent(window.home);
  t.after(() => client.close());
  const source = join(window.folder, "workshop.mjs");

  const broken = await use("connect", writeServer(source, "{ count: countUp }"));
  assert.equal(broken.isError, true);
  const session = { session_id: broken.reply.session_id };
  const { events } = (await use("read_events", { ...session, types: ["stderr", "error"] })).reply;
  assert.match(events.map(({ data }) => data).join("\n"), /countUp is not defined[\s\S]*ended with exit 1/);

  writeServer(source, "{ count: () => text(String(++count)) }");
  const restarted = await use("restart", session);
  assert.equal(restarted.reply.server_info.name, "workshop");
  assert.match(JSON.stringify(restarted.reply.changes), /count/);
  const count = () => use("tools_call", { ...session, tool_name: "count" });
  assert.equal((await count()).reply.content[0].text, "1");

  await window.click(".server-row > .row", "workshop (agent");
  await window.find(".item-row code", "count");
  await window.type(labelled("Message to the agent"), "Try <b>zero</b> next", Key.ENTER);
  await window.find(".steering-messages li", "Try <b>zero</b> nextqueued");
  execFileSync(MERAK, ["steer", "--session", session.session_id, "Then stop"], { env: environment(window.home) });
  await window.find(".steering-messages li", "Then stopqueued");

  const steered = await count();
  assert.equal(steered.reply.content[0].text, "2", "the session keeps the server's state");
  assert.equal(steered.steering, "⚡ STEERING from human:\nTry <b>zero</b> next\nThen stop");
  assert.equal((await count()).steering, undefined, "a message is delivered once");
  await window.find(".steering-messages li", "Then stopdelivered");

  await openMessage(window, "method:tools/call", "count");
  await use("disconnect", session);
  await window.click(".server-row > .row", "workshop (agent");
  await window.find(".server-pane .badge", "recorded");
  await window.gone(".steering-messages");
});
