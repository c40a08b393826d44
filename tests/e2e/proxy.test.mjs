// `merak proxy` between the official SDKs and a stand-in for their APIs. No window is needed.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { startModelApi } from "../fixtures/model-api.mjs";
import { BINARIES, until } from "./harness/index.mjs";
import { start, stop } from "./harness/processes.mjs";

const MERAK = join(BINARIES, "merak");
const apiKey = "made-up-key-4f9c2e71";
const RETRIEVE = "mcp__compress__headroom_retrieve";
const job = (n) => ({ job: `j${n}`, level: n === 70 ? "ERROR" : "INFO", note: n === 70 ? "lease lost" : "done" });
const jobs = Array.from({ length: 200 }, (_, n) => job(n));
const RESULT = JSON.stringify(jobs, null, 2);

// Each asks with one earlier call of `tool`, and says where that call's result lies in a request.
const APIS = {
  "chat completions": {
    ask: (baseURL, { system, tool, offered, result, stream }) =>
      new OpenAI({ baseURL: `${baseURL}/v1`, apiKey }).chat.completions.create({
        model: "any",
        stream,
        tools: offered.map((name) => ({ type: "function", function: { name } })),
        messages: [
          { role: "system", content: system },
          { role: "user", content: RESULT },
          { role: "assistant", tool_calls: [{ id: "c", type: "function", function: { name: tool, arguments: "{}" } }] },
          { role: "tool", tool_call_id: "c", content: result },
        ],
      }),
    result: (body) => body.messages[3].content,
    text: (reply) => reply.choices[0].message?.content ?? reply.choices[0].delta.content,
  },
  responses: {
    ask: (baseURL, { system, tool, offered, result, stream }) =>
      new OpenAI({ baseURL: `${baseURL}/v1`, apiKey }).responses.create({
        model: "any",
        stream,
        instructions: system,
        tools: offered.map((name) => ({ type: "function", name })),
        input: [
          { role: "user", content: RESULT },
          { type: "function_call", call_id: "c", name: tool, arguments: "{}" },
          { type: "function_call_output", call_id: "c", output: result },
        ],
      }),
    result: (body) => body.input[2].output,
    text: (reply) => reply.output_text ?? reply.delta,
  },
  messages: {
    ask: (baseURL, { system, tool, offered, result, stream }) =>
      new Anthropic({ baseURL, apiKey }).messages.create({
        model: "any",
        max_tokens: 9,
        stream,
        system: [{ type: "text", text: system, cache_control: { type: "ephemeral" } }],
        tools: offered.map((name) => ({ name, input_schema: { type: "object" } })),
        messages: [
          { role: "user", content: RESULT },
          { role: "assistant", content: [{ type: "tool_use", id: "c", name: tool, input: {} }] },
          {
            role: "user",
            content: [{ type: "tool_result", tool_use_id: "c", content: [{ type: "text", text: result }] }],
          },
        ],
      }),
    result: (body) => body.messages[2].content[0].content[0].text,
    text: (reply) => reply.content?.[0].text ?? reply.delta.text,
  },
};

test("the proxy", { timeout: 120_000 }, async (t) => {
  const home = mkdtempSync(join(tmpdir(), "merak-proxy-"));
  const [env, log, upstream] = [{ MERAK_HOME: home }, join(home, "proxy.log"), await startModelApi()];
  const child = start(MERAK, ["proxy", "--upstream", `${upstream.url}/v1`], { env, log });
  t.after(async () => {
    await stop(child);
    upstream.close();
    rmSync(home, { recursive: true });
  });
  const proxy = await until("the address", () => readFileSync(log, "utf8").match(/^(http:\S+)\/v1\n/m)?.[1]);
  const usual = { system: "Be brief.", tool: "jobs", offered: ["jobs", RETRIEVE], result: RESULT, stream: false };
  const last = () => upstream.seen.at(-1);
  const post = (path, body) => fetch(proxy + path, { method: "POST", body });

  for (const [name, api] of Object.entries(APIS)) {
    const ask = (changes, url = proxy) => api.ask(url, { ...usual, ...changes });
    const sentResult = () => api.result(JSON.parse(last().body));

    await t.test(`${name}: only the tool result changes, the same way each time, and can be fetched`, async () => {
      await ask({}, upstream.url);
      const direct = last();
      const { data, response } = await ask().withResponse();
      const [proxied, result] = [last(), sentResult()];
      assert.equal(api.text(data), "Hello");
      assert.ok(result.includes("j70,ERROR,lease lost") && !result.includes("j100"), result);
      assert.equal(proxied.body.replace(JSON.stringify(result), JSON.stringify(RESULT)), direct.body);
      const others = ({ host, "content-length": length, connection, ...rest }) => rest;
      assert.deepEqual(others(proxied.headers), others(direct.headers));
      assert.ok(Number(response.headers.get("x-merak-tokens-saved")) > 4000);

      await ask();
      assert.equal(last().body, proxied.body);
      const hash = result.match(/hash=(\w+)/)[1];
      assert.equal(execFileSync(MERAK, ["retrieve", hash], { env, encoding: "utf8" }), RESULT);
    });

    await t.test(`${name}: no row is dropped without the retrieve tool, or from that tool's result`, async () => {
      await ask({ offered: ["jobs"] });
      const rows = jobs.map((row) => Object.values(row).join(","));
      assert.equal(sentResult(), `[200 rows of job,level,note\n${rows.join("\n")}\n]`);
      await ask({ tool: RETRIEVE });
      assert.equal(sentResult(), RESULT);
    });

    await t.test(`${name}: a reply streams through`, async () => {
      const pieces = [];
      for await (const event of await ask({ stream: true })) if (pieces.push(api.text(event)) === 1) upstream.release();
      assert.deepEqual(pieces, ["Hel", "lo"]);
    });

    await t.test(`${name}: a date and a UUID in the system prompt draw warnings, and stay`, async () => {
      const system = "Today is 2026-03-02. Session 0b9d6c1e-52f3-4c8a-9a77-3e1f0c2d4b5a.";
      const { response } = await ask({ system }).withResponse();
      assert.match(response.headers.get("x-merak-warning"), /holds a date.*holds a UUID/);
      assert.ok(last().body.includes(system));
      assert.equal(readFileSync(log, "utf8").match(/warning: The system prompt holds a UUID/g).length, 1);
      assert.equal((await ask().withResponse()).response.headers.get("x-merak-warning"), null);
    });
  }

  await t.test("spacing, escapes and digits stay, and so does whatever is not understood", async () => {
    const around = (result) =>
      `{ "seed" : 9007199254740993, "t": 1.10,\n\t"messages": [{"role":"system","content":"caf\\u00e9"}, {"content": ${result} ,"role":"tool"}] }`;
    await post("/v1/chat/completions?beta=true", around(JSON.stringify(RESULT)));
    assert.equal(last().body, around(JSON.stringify(JSON.parse(last().body).messages[1].content)));
    assert.ok(last().body.length < RESULT.length / 2 && last().url.endsWith("?beta=true"));
    await post("/v1/messages", '{"messages": [');
    assert.equal(last().body, '{"messages": [');
    const refused = await fetch(`${proxy}/models`);
    assert.deepEqual(
      [last().url, refused.status, refused.headers.get("retry-after"), await refused.text()],
      ["/v1/models", 429, "7", "slow down"],
    );
  });

  await t.test("a body in gzip goes on as plain JSON if it is changed, and as it came if not", async () => {
    const send = (content) =>
      fetch(`${proxy}/v1/chat/completions`, {
        method: "POST",
        headers: { "content-encoding": "gzip" },
        body: gzipSync(JSON.stringify({ messages: [{ role: "tool", content }] })),
      });
    await send(RESULT);
    assert.equal(last().headers["content-encoding"], undefined);
    assert.match(JSON.parse(last().body).messages[0].content, /^\[200 rows/);
    await send("done");
    assert.equal(last().headers["content-encoding"], "gzip");
  });

  await t.test("the key reaches no file, even from within a tool result", async () => {
    await APIS.messages.ask(proxy, { ...usual, result: RESULT.replace("lease lost", `bad key ${apiKey}`) });
    assert.ok(Object.values(last().headers).some((value) => value.includes(apiKey)));
    assert.ok(last().body.includes("j100,INFO"));
    for (const file of readdirSync(home)) assert.ok(!readFileSync(join(home, file)).includes(apiKey), file);
  });

  await t.test("with a damaged store nothing is dropped", async () => {
    writeFileSync(join(home, "originals.sqlite"), "not a database".repeat(99));
    const { response } = await APIS.messages.ask(proxy, usual).withResponse();
    assert.ok(last().body.includes("j100,INFO"));
    assert.match(response.headers.get("x-merak-warning"), /original cannot be kept/);
  });

  await t.test("web pages are refused, and an upstream that is down is named", async () => {
    for (const headers of [{ host: "rebound.example" }, { origin: "https://page.example" }]) {
      const [reply] = await once(request(`${proxy}/v1/models`, { headers, agent: false }).end(), "response");
      assert.equal(reply.resume().statusCode, 403);
    }
    upstream.close();
    const client = new OpenAI({ baseURL: `${proxy}/v1`, apiKey, maxRetries: 0 });
    await assert.rejects(client.models.list(), /502 merak proxy: 127.0.0.1:\d+ cannot be reached/);
  });
});
