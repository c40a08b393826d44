// `merak serve inspector`, used through the official client. No window is needed here.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { environment, isRunning, MERAK, startAgent, temporaryFolder, writeServer } from "./agent-helpers.mjs";
import { everything, fixture, until } from "./harness/index.mjs";

const SECRET = "sk-agent-0123456789abcdef";
const WORKSHOP = `{
  pid: () => text(String(process.pid)),
  place: () => text(process.cwd(), process.env.API_TOKEN),
  line: (_, line) => text(line),
  fail: () => ({ ...text("No luck"), isError: true }),
  refuse: ({ id }) => void send({ id, error: { code: -32602, message: "Bad input" } }),
  noisy: () => { write("debugging\\n"); console.error("a warning"); return text("done"); },
  ticking: () => { let n = 0; const tick = () => { send({ method: "notifications/message", params: { level: "info", data: n } }); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 0.3); if (++n < 900) setImmediate(tick); }; setImmediate(tick); return text("begun"); },
  long: () => text("é".repeat(40000)),
  chatty: () => { for (let n = 0; n < 3000; n++) send({ method: "notifications/message", params: { level: "info", data: n } }); return text("done"); },
}`;

async function setUp(t, ...flags) {
  const folder = temporaryFolder(t);
  const agent = await startAgent(join(folder, "home"), ...flags);
  t.after(() => agent.client.close());
  const source = join(folder, "workshop.mjs");
  return { folder, agent, use: agent.use, source, workshop: writeServer(source, WORKSHOP) };
}

async function httpServer(t, transport) {
  const { command, args } = fixture("everything.mjs", transport);
  const child = spawn(command, args, { stdio: ["ignore", "pipe", "ignore"] });
  t.after(() => child.kill());
  const [url] = await once(createInterface(child.stdout), "line");
  return { url };
}

test("an agent that reads on from the newest event gets each event once", async (t) => {
  const { use, workshop } = await setUp(t);
  const { session_id } = (await use("connect", workshop)).reply;
  await use("tools_call", { session_id, tool_name: "ticking" });
  const read = async (since) =>
    (await use("read_events", { session_id, since, types: ["notification"], limit: 1 })).reply;
  let [since, count, last] = [0, 0, undefined];
  const deadline = Date.now() + 30_000;
  while (last !== 899 && Date.now() < deadline) {
    const reply = await read(since);
    [since, count, last] = [reply.newest_event, count + reply.matched, reply.events[0]?.data.params.data];
  }
  assert.equal(count, 900);
});

test("the agent's tools", async (t) => {
  const { folder, agent, use, source, workshop } = await setUp(t);
  const connected = await use("connect", { ...workshop, env: { API_TOKEN: SECRET }, cwd: folder });
  const session = { session_id: connected.reply.session_id };
  const call = (tool_name, more) => use("tools_call", { ...session, tool_name, ...more });
  const events = async (filter) => (await use("read_events", { ...session, ...filter })).reply;

  await t.test("cost under 2,000 tokens together", async () => {
    const { tools } = await agent.client.listTools();
    const tokens = countTokens(JSON.stringify(tools));
    t.diagnostic(`${tools.length} definitions, ${tokens} tokens`);
    assert.ok(tokens < 2000, `${tokens} tokens`);
  });

  await t.test("work over each transport, once and in a session", async (t) => {
    for (const target of [everything(), await httpServer(t, "streamableHttp"), await httpServer(t, "sse")]) {
      const echoed = await use("tools_call", { ...target, tool_name: "echo", tool_args: { message: "hi" } });
      assert.equal(echoed.reply.content[0].text, "Echo: hi");
      const { session_id, capabilities } = (await use("connect", target)).reply;
      assert.match(session_id, /^sess_[0-9a-f]{12}$/);
      assert.ok(capabilities.tools);
      const reply = async (name, given) => (await use(name, { session_id, ...given })).reply;
      assert.ok((await reply("tools_list")).tools.some(({ name }) => name === "echo"));
      assert.ok((await reply("resources_templates")).resourceTemplates[0].uriTemplate);
      const [{ uri }] = (await reply("resources_list")).resources;
      assert.equal((await reply("resources_read", { uri })).contents[0].uri, uri);
      const [{ name }] = (await reply("prompts_list")).prompts;
      assert.equal((await reply("prompts_get", { prompt_name: name })).messages[0].role, "user");
      assert.equal((await reply("disconnect")).success, true);
    }
    const { count, sessions } = (await use("list_sessions")).reply;
    assert.deepEqual([count, sessions[0].sessionId, sessions[0].config.command], [1, session.session_id, "node"]);
  });

  await t.test("tell a failing tool, a refusal and a wrong request apart", async () => {
    const failed = await call("fail");
    assert.deepEqual([failed.isError, failed.reply.content[0].text], [true, "No luck"]);
    assert.match((await call("refuse")).reply.error, /Bad input/);
    assert.equal((await use("tools_call", session)).reply.error, "tool_name is required");
    assert.match((await use("tools_list", { session_id: "sess_gone" })).reply.error, /Session not found/);
    assert.match((await use("tools_list")).reply.error, /exactly one of command, url and profile/);
  });

  await t.test("read events by type and time, however old", async () => {
    await call("noisy");
    await until("stderr", async () => (await events({ types: ["stderr"] })).events.length > 0);
    const before = (await events()).newest_event;
    await call("chatty");
    const first = async (type) => (await events({ types: [type] })).events[0].data;
    assert.equal(await first("stdout"), "debugging");
    assert.equal(await first("stderr"), "a warning");
    const errors = (await events({ types: ["error"] })).events;
    assert.deepEqual([errors[0].data.result.isError, errors[1].data.error.message], [true, "Bad input"]);
    assert.equal((await first("finding")).side, "server");
    const newest = await events({ types: ["notification"], limit: 2 });
    assert.deepEqual([newest.matched, ...newest.events.map(({ data }) => data.params.data)], [3000, 2998, 2999]);
    assert.deepEqual((await events({ since: before, types: ["stdout", "stderr"] })).events, []);
    assert.match((await events({ types: ["gossip"] })).error, /unknown variant `gossip`/);
  });

  await t.test("cut a long result, and give the rest by its handle", async () => {
    let page = (await call("long")).reply;
    let whole = page.text;
    assert.equal(page.truncated, true);
    while (page.truncated) {
      page = (await use("read_more", { handle: page.handle, offset: page.next_offset })).reply;
      whole += page.text;
    }
    assert.equal(JSON.parse(whole).content[0].text, "é".repeat(40_000));
  });

  await t.test("check, count and restart", async () => {
    assert.ok((await use("check", session)).reply.findings.some(({ message }) => message.includes("debugging")));
    const { total, tools } = (await use("cost", workshop)).reply;
    assert.equal(
      total,
      tools.reduce((sum, { tokens }) => sum + tokens, 0),
    );
    const pid = Number((await call("pid")).reply.content[0].text);
    writeServer(source, WORKSHOP.replace("fail:", "succeed:"));
    const { changes } = (await use("restart", session)).reply;
    assert.deepEqual(changes.map(({ name, breaking }) => [name, breaking]).sort(), [
      ["fail", true],
      ["succeed", false],
    ]);
    assert.equal(isRunning(pid), false);
  });

  await t.test("pass the folder and environment on, and keep secrets out of replies", async () => {
    const [cwd, token] = (await call("place")).reply.content;
    assert.equal(cwd.text, folder);
    assert.match(token.text, /API_TOKEN/);
    await events();
    await use("list_sessions");
    assert.ok(!agent.heard.includes(SECRET));
  });

  await t.test("queue steering for the next reply, and not for their own", async () => {
    assert.equal((await use("inject_steering", { ...session, message: "one" })).steering, undefined);
    await use("inject_steering", { message: "two" });
    assert.equal((await call("refuse")).steering, "⚡ STEERING from human:\none\ntwo");
    assert.deepEqual(
      (await events({ types: ["steering"] })).events.map(({ data }) => data),
      ["one", "two"],
    );
  });

  await t.test("leave no process behind, even when killed", async () => {
    const pid = Number((await call("pid")).reply.content[0].text);
    process.kill(agent.transport.pid, "SIGKILL");
    await until("the server to end", () => !isRunning(pid));
    const steered = spawnSync(MERAK, ["steer", "hello"], { env: environment(join(folder, "home")), encoding: "utf8" });
    assert.match(steered.stderr, /No agent has an open session/);
  });
});

test("numbers keep their digits through the inspector", (t) => {
  const folder = temporaryFolder(t);
  const { command, args } = writeServer(join(folder, "workshop.mjs"), WORKSHOP);
  const given = `{"command":"${command}","args":${JSON.stringify(args)},"tool_name":"line","tool_args":{"n":9007199254740993,"x":1.10}}`;
  const line = ["call", "insp_tools_call", "--args", given, "--", MERAK, "serve", "inspector"];
  assert.match(execFileSync(MERAK, line, { env: environment(folder), encoding: "utf8" }), /9007199254740993.*1\.10/);
});

test("an agent is not handed another process that listens at its server's URL", async (t) => {
  const { folder, use, workshop } = await setUp(t);
  const { url } = await httpServer(t, "streamableHttp");
  const add = ["profile", "add", "taken", "--url", url, "--", workshop.command, ...workshop.args];
  execFileSync(MERAK, add, { env: environment(join(folder, "home")) });
  assert.match((await use("connect", { profile: "taken" })).reply.error, /Another process listens at/);
});

test("--profiles-only allows saved profiles and nothing else", async (t) => {
  const { folder, agent, use, workshop } = await setUp(t, "--profiles-only");
  const add = ["profile", "add", "saved", "--", workshop.command, ...workshop.args];
  execFileSync(MERAK, add, { env: environment(join(folder, "home")) });
  assert.deepEqual((await use("list_sessions")).reply.profiles, ["saved"]);
  assert.ok((await use("tools_list", { profile: "saved" })).reply.tools.length > 0);
  for (const given of [workshop, { profile: "saved", env: { A: "b" } }, { profile: "saved", cwd: folder }]) {
    assert.match((await use("connect", given)).reply.error, /limited to saved profiles/);
    assert.match((await use("tools_list", given)).reply.error, /limited to saved profiles/);
  }
  assert.doesNotMatch(JSON.stringify(await agent.client.listTools()), /"command"/);
});

test("the steering API wants its token, and refuses browsers", async (t) => {
  const { folder, agent, use, workshop } = await setUp(t, "--steer-port", "0");
  const url = await until("the API", () => agent.stderr.match(/http:\/\/127\.0\.0\.1:\d+/)?.[0]);
  const tokenFile = join(folder, "home/steer-token");
  assert.equal(statSync(tokenFile).mode & 0o077, 0);
  const authorization = `Bearer ${readFileSync(tokenFile, "utf8").trim()}`;
  const ask = async (path, headers, body) => {
    const sent = request(url + path, { method: body ? "POST" : "GET", headers }).end(JSON.stringify(body));
    const [response] = await once(sent, "response");
    return [response.statusCode, JSON.parse(Buffer.concat(await response.toArray()))];
  };
  const { session_id } = (await use("connect", workshop)).reply;
  const message = "From a script";
  assert.equal((await ask("/api/steer", {}, { message }))[0], 401);
  assert.equal((await ask("/api/steer", { authorization, origin: "http://localhost:3000" }, { message }))[0], 403);
  assert.equal((await ask("/api/sessions", { authorization, host: "rebound.example" }))[0], 403);
  assert.equal((await ask("/api/steer", { authorization }, { message: " " }))[0], 400);
  assert.equal((await ask("/api/sessions", { authorization }))[1].sessions[0].sessionId, session_id);
  assert.deepEqual(await ask("/api/steer", { authorization }, { message }), [
    200,
    { success: true, session_id, message },
  ]);
  assert.equal((await use("tools_list", { session_id })).steering, `⚡ STEERING from human:\n${message}`);
});
