// What `merak serve inspector` tells an agent about a server that fails, is slow, or has been edited.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { isRunning, startAgent, temporaryFolder, writeServer } from "./agent-helpers.mjs";
import { everything, until } from "./harness/index.mjs";

const TRACEBACK = "Traceback (most recent call last):\n  File \"shop.py\", line 7, in price\nKeyError: 'sku'";
const WORKSHOP = `{
  chat: () => { console.error("an earlier remark"); return { ...text("No"), isError: true }; },
  raise: () => { console.error(${JSON.stringify(TRACEBACK)}); return { ...text("Internal error"), isError: true }; },
  refuse: ({ id }) => { console.error("bad row"); send({ id, error: { code: -32603, message: "Oops" } }); },
  flood: () => { console.error("start\\n" + "a frame\\n".repeat(2000) + "end"); return { ...text("No"), isError: true }; },
  crash: () => { console.error("last words"); process.exit(3); },
  slow: ({ id, params }) => void setTimeout(() => send({ id, result: text("at last") }), params.arguments.ms),
  show: ({ params }) => ({ content: params.arguments.content, structuredContent: params.arguments }),
  mode: () => text(String(process.env.MODE)),
}`;

test("an agent at work on a server", async (t) => {
  const folder = temporaryFolder(t);
  const { client, use } = await startAgent(join(folder, "home"));
  t.after(() => client.close());
  const source = join(folder, "workshop.mjs");
  const workshop = writeServer(source, WORKSHOP);
  const { session_id } = (await use("connect", workshop)).reply;
  const call = (tool_name, more) => use("tools_call", { session_id, tool_name, ...more });
  const events = async (filter) => (await use("read_events", { session_id, ...filter })).reply.events;

  await t.test("a failed call comes with its own stderr, which is one event", async () => {
    await call("chat");
    const raised = await call("raise");
    assert.deepEqual([raised.isError, raised.reply.stderr], [true, TRACEBACK]);
    assert.equal(raised.reply.content[0].text, "Internal error");
    assert.equal((await call("refuse")).reply.stderr, "bad row");
    assert.deepEqual(
      (await events({ types: ["stderr"] })).map(({ data }) => data),
      ["an earlier remark", TRACEBACK, "bad row"],
    );
    assert.equal((await use("tools_call", { ...workshop, tool_name: "raise" })).reply.stderr, TRACEBACK);
  });

  await t.test("a long stderr keeps both ends, and its event has the rest", async () => {
    assert.match((await call("flood")).reply.stderr, /^start\n.*bytes left out.*\nend$/s);
    const { data, handle, next_offset } = (await events({ types: ["stderr"] })).at(-1);
    const { text } = (await use("read_more", { handle, offset: next_offset })).reply;
    assert.equal(JSON.parse(data + text), `start\n${"a frame\n".repeat(2000)}end`);
  });

  await t.test("errors include failed calls, and begin anew at a restart", async () => {
    const errors = await events({ types: ["error"] });
    assert.ok(errors.some(({ data }) => data.result?.content[0].text === "Internal error"));
    const crashed = (await call("crash")).reply;
    assert.deepEqual([crashed.stderr, crashed.exit], ["last words", "exit 3"]);
    await use("restart", { session_id });
    assert.deepEqual(await events({ types: ["error", "stderr"] }), []);
    assert.ok((await events({ types: ["error"], since: 0 })).length > errors.length);
  });

  await t.test("images stay images, unless they are broken", async () => {
    const image = { type: "image", mimeType: "image/png", data: randomBytes(90_000).toString("base64") };
    const broken = { ...image, data: "not base64!" };
    const { reply, media } = await call("show", { tool_args: { content: [image, broken] } });
    assert.deepEqual(media, [image]);
    assert.deepEqual(reply.content, [{ ...image, data: "[attachment 1]" }, broken]);
    const official = await use("tools_call", { ...everything(), tool_name: "get-tiny-image" });
    assert.equal(official.media[0].mimeType, "image/png");
  });

  await t.test("a call takes a time limit, shorter or longer than its session's", async () => {
    const late = (await call("slow", { tool_args: { ms: 30_000 }, timeout_seconds: 0.2 })).reply;
    assert.match(`${late.error} ${late.fix}`, /Timed out.*timeout_seconds/);
    const hasty = (await use("connect", { ...workshop, timeout_seconds: 5 })).reply;
    const given = { session_id: hasty.session_id, tool_name: "slow", tool_args: { ms: 5300 }, timeout_seconds: 50 };
    assert.equal((await use("tools_call", given)).reply.content[0].text, "at last");
    assert.match((await call("mode", { timeout_seconds: -1 })).reply.error, /must be above 0/);
  });

  await t.test("a restart takes variables, and no parameter is passed over", async () => {
    assert.match((await call("mode", { env: { MODE: "b" } })).reply.error, /env cannot change in a running session/);
    assert.match((await call("mode", { arguments: { a: 1 } })).reply.fix, /tool_args/);
    assert.match((await use("restart", { session_id, cwd: folder })).reply.error, /no parameter cwd/);
    await use("restart", { session_id, env: { MODE: "b" } });
    assert.equal((await call("mode", workshop)).reply.content[0].text, "b");
  });

  await t.test("replies say when the code has changed, until the restart", async () => {
    writeFileSync(join(folder, "orders.json"), "[]");
    assert.equal((await call("mode")).reply.source_changed, undefined);
    writeFileSync(join(folder, "prices.mjs"), "");
    assert.match((await call("mode")).reply.source_changed, /^prices.mjs changed .* insp_restart/);
    writeFileSync(source, "throw new Error('half written');");
    assert.match((await use("tools_list", { session_id })).reply.source_changed, /workshop.mjs/);
    const failed = (await use("restart", { session_id })).reply;
    assert.match(failed.stderr, /Error: half written\n +at /);
    assert.equal(failed.source_changed, undefined);
  });
});

test("a restart, a check and a cancelled start tell the truth", async (t) => {
  const folder = temporaryFolder(t);
  const { client, use } = await startAgent(join(folder, "home"));
  t.after(() => client.close());
  const source = join(folder, "workshop.mjs");
  const listing = (answer) => `new Proxy({}, { ownKeys: () => ${answer} })`;
  const { session_id } = (await use("connect", writeServer(source, "{ a() {}, b() {} }"))).reply;

  await t.test("a server that crashes as it lists has not restarted, and is left out of the next changes", async () => {
    writeServer(source, listing(`{ console.error("no table"); process.exit(3); }`));
    const crashed = await use("restart", { session_id });
    assert.deepEqual([crashed.isError, crashed.reply.stderr], [true, "no table"]);
    writeServer(source, "{ a() {} }");
    const { changes } = (await use("restart", { session_id })).reply;
    assert.equal(changes.length, 1);
    assert.match(JSON.stringify(changes), /removed/);
  });

  await t.test("a check starts the server with the variables of the latest restart", async () => {
    writeServer(source, "process.env.MODE ? { a() {} } : process.exit(1)");
    await use("restart", { session_id, env: { MODE: "b" } });
    const { reply } = await use("check", { session_id });
    assert.equal(reply.incomplete, undefined);
    assert.ok(!reply.findings.some(({ rule }) => rule === "server-crash"));
  });

  await t.test("a check that is cancelled ends the server that it has started", async () => {
    const pidFile = join(folder, "checked");
    const hangs = `(await import("node:fs")).writeFileSync(${JSON.stringify(pidFile)}, String(process.pid)); process.stdin.resume();`;
    writeFileSync(source, hangs);
    const cancelling = new AbortController();
    const call = client.callTool({ name: "insp_check", arguments: { session_id } }, { signal: cancelling.signal });
    const pid = await until("the start", () => existsSync(pidFile) && Number(readFileSync(pidFile, "utf8")));
    cancelling.abort();
    await assert.rejects(call);
    await until("the server's end", () => !isRunning(pid));
    assert.equal((await use("tools_list", { session_id })).isError, false);
  });

  for (const [name, more] of [["insp_connect"], ["insp_tools_call", { tool_name: "a" }]]) {
    await t.test(`${name} that is cancelled while its server starts ends that server`, async () => {
      const pidFile = join(folder, name);
      const neverAnswers = `fs.writeFileSync(process.argv[1], String(process.pid)); process.stdin.resume()`;
      const given = { command: "node", args: ["-e", neverAnswers, pidFile], ...more };
      const cancelling = new AbortController();
      const call = client.callTool({ name, arguments: given }, { signal: cancelling.signal });
      const pid = await until("the start", () => existsSync(pidFile) && Number(readFileSync(pidFile, "utf8")));
      cancelling.abort();
      await assert.rejects(call);
      await until("the server's end", () => !isRunning(pid));
      assert.equal((await use("list_sessions")).reply.count, 1);
    });
  }
});
