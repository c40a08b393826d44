// A real small model on llama.cpp, through `merak chat`. `cargo xtask real-model` makes the model and runs this.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import getPort from "get-port";
import { BINARIES, everything, target, until } from "../e2e/harness/index.mjs";
import { start, stop } from "../e2e/harness/processes.mjs";

const home = mkdtempSync(join(tmpdir(), "merak-real-model-"));
const port = await getPort({ host: "127.0.0.1" });
const MERAK = join(BINARIES, "merak");
let llama;

before(async () => {
  const model = ["--model", process.env.MERAK_GGUF, "--ctx-size", "1024", "--parallel", "1", "--threads", "1"];
  const template = ["--jinja", "--chat-template-file", join(import.meta.dirname, "template.jinja")];
  const address = ["--host", "127.0.0.1", "--port", String(port)];
  llama = start("llama-server", [...model, ...template, ...address], { log: join(home, "llama.log") });
  await until("llama.cpp", async () => (await fetch(`http://127.0.0.1:${port}/health`)).ok);
});

after(async () => {
  await stop(llama);
  rmSync(home, { recursive: true });
});

function chat(message, server) {
  const model = ["--model", "smol", "--base-url", `http://127.0.0.1:${port}/v1`];
  const fields = ["--request-fields", '{"temperature":0,"max_tokens":60}'];
  const env = { ...process.env, MERAK_HOME: home, MERAK_SECRETS: "file" };
  return spawnSync(MERAK, ["chat", message, "--json", ...model, ...fields, ...server], { env, encoding: "utf8" });
}

test("the model asks the coffee server for a card, and answers from its result", (t) => {
  const { status, stdout, stderr } = chat("Show the coffee place card for Ritual.", ["--", MERAK, "serve", "coffee"]);
  assert.equal(status, 0, stderr);
  const [, asking, answering] = JSON.parse(stdout).turns;
  t.diagnostic(JSON.stringify([asking, answering]));
  const { tool, arguments: given, status: outcome } = asking.calls[0];
  assert.deepEqual([tool, given, outcome], ["get_coffee_place_card", { place: "Ritual" }, "ok"]);
  assert.ok(answering.text.length > 0 && answering.usage.input > 0);
});

test("more tools than its context holds are named as the cause", () => {
  const { status, stderr } = chat("Add 2 and 3.", target(everything()));
  assert.equal(status, 1);
  assert.match(stderr, /does not fit the model's context/);
});
