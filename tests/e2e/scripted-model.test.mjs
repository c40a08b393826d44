// The scripted model that chats are tested against, as the providers' own SDKs read it. No window is needed.
import assert from "node:assert/strict";
import { test } from "node:test";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { SIGNATURE } from "../fixtures/model/answers.mjs";
import { startScriptedModel } from "../fixtures/model/server.mjs";

const apiKey = "made-up-key-4f9c2e71";
const schema = { type: "object", properties: { id: { type: "integer" } } };
const question = { role: "user", content: "Where are orders 4 and 5?" };
const calls = [4, 5].map((id) => ({ name: "find_order", arguments: { id } }));
const openai = (url, key = apiKey) => new OpenAI({ baseURL: url, apiKey: key, maxRetries: 0 });
const anthropic = (url, key = apiKey) => new Anthropic({ baseURL: url.replace("/v1", ""), apiKey: key, maxRetries: 0 });

// Each asks through an SDK, streamed or not, and gives what the SDK has made of the answer, and the next request's history.
const SDKS = {
  async chat(url, isStream, history, key) {
    const { completions } = openai(url, key).chat;
    const tools = [{ type: "function", function: { name: "find_order", parameters: schema } }];
    const body = { model: "scripted", tools, messages: history };
    const { choices, usage } = await (isStream
      ? completions.stream(body).finalChatCompletion()
      : completions.create(body));
    const { message } = choices[0];
    const asked = message.tool_calls ?? [];
    return {
      text: message.content,
      calls: asked.map(({ function: { name, arguments: given } }) => ({ name, arguments: JSON.parse(given) })),
      signature: asked[0]?.extra_content.google.thought_signature,
      usage: [usage.prompt_tokens, usage.prompt_tokens_details.cached_tokens, usage.completion_tokens],
      history: [
        ...history,
        message,
        ...asked.map(({ id }) => ({ role: "tool", tool_call_id: id, content: "shipped" })),
      ],
    };
  },
  async responses(url, isStream, history, key) {
    const { responses } = openai(url, key);
    const tools = [{ type: "function", name: "find_order", parameters: schema, strict: false }];
    const body = { model: "scripted", tools, input: history, store: false };
    const { output, usage } = await (isStream ? responses.stream(body).finalResponse() : responses.create(body));
    const asked = output.filter((item) => item.type === "function_call");
    const results = asked.map(({ call_id }) => ({ type: "function_call_output", call_id, output: "shipped" }));
    return {
      text: output.find((item) => item.type === "message").content[0].text,
      calls: asked.map(({ name, arguments: given }) => ({ name, arguments: JSON.parse(given) })),
      signature: output[0].encrypted_content,
      usage: [usage.input_tokens, usage.input_tokens_details.cached_tokens, usage.output_tokens],
      history: [...history, ...output, ...results],
    };
  },
  async messages(url, isStream, history, key) {
    const { messages } = anthropic(url, key);
    const tools = [{ name: "find_order", input_schema: schema }];
    const body = { model: "scripted", max_tokens: 100, tools, messages: history };
    const { content, usage } = await (isStream ? messages.stream(body).finalMessage() : messages.create(body));
    const asked = content.filter((block) => block.type === "tool_use");
    const results = asked.map(({ id }) => ({ type: "tool_result", tool_use_id: id, content: "shipped" }));
    const cached = usage.cache_read_input_tokens;
    return {
      text: content.find((block) => block.type === "text").text,
      calls: asked.map(({ name, input }) => ({ name, arguments: input })),
      signature: content[0].signature,
      usage: [usage.input_tokens + usage.cache_creation_input_tokens + cached, cached, usage.output_tokens],
      history: [...history, { role: "assistant", content }, { role: "user", content: results }],
    };
  },
};

async function scripted(context, script) {
  const model = await startScriptedModel(script, apiKey);
  context.after(model.close);
  return model;
}

for (const [api, ask] of Object.entries(SDKS)) {
  for (const isStream of [true, false]) {
    test(`the SDK reads calls from ${api}, ${isStream ? "streamed" : "whole"}, and its results are taken`, async (t) => {
      const { url } = await scripted(t, [
        { reasoning: "Two orders.", text: "Looking.", calls },
        { text: "Shipped ☕" },
      ]);
      const { history, ...first } = await ask(url, isStream, [question]);
      assert.deepEqual(first, { text: "Looking.", calls, signature: SIGNATURE, usage: [120, 90, 7] });
      await assert.rejects(ask(url, isStream, history.slice(0, -1)), { status: 400 }, "a call lacks its result");
      assert.equal((await ask(url, isStream, history)).text, "Shipped ☕");
    });
  }

  test(`the SDK reads the errors of ${api} as errors`, async (t) => {
    const error = { type: "overloaded_error", message: "Too busy" };
    const text = "An answer that does not get to its end.";
    const { url } = await scripted(t, [
      { status: 429, error },
      { text, error },
      { text, breaks: "socket" },
    ]);
    await assert.rejects(ask(url, true, [question], "another-key"), { status: 401, message: /Incorrect API key/ });
    await assert.rejects(ask(url, true, [question]), { status: 429, message: /Too busy/ });
    await assert.rejects(ask(url, true, [question]), { message: /Too busy/ });
    await assert.rejects(ask(url, true, [question]));
  });
}

test("both SDKs list its models", async (t) => {
  const { url } = await scripted(t, []);
  for (const sdk of [openai(url), anthropic(url)]) {
    const ids = (await sdk.models.list()).data.map((model) => model.id);
    assert.deepEqual(ids, ["scripted", "scripted-large"]);
  }
});
