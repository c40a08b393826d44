import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { startScriptedModel } from "../fixtures/model/server.mjs";
import {
  BINARIES,
  choose,
  connect,
  connected,
  fixture,
  labelled,
  openTab,
  rpc,
  TESTS,
  until,
  windowTest,
} from "./harness/index.mjs";

const CONFUSABLE = "Find tickets that mention a word.";
const MENDED = "Lists seats that are on sale for a concert.";

const source = (description) => `
import { greeting, serve, text, tool } from "${pathToFileURL(join(TESTS, "fixtures/raw-stdio.mjs"))}";
const reads = (...definition) => ({ ...tool(...definition), annotations: { readOnlyHint: true } });
const tools = [
  reads("search_issues", { text: { type: "string" } }, "Find issues by their text."),
  reads("find_tickets", { text: { type: "string" } }, "${description}"),
  tool("close_issue", { key: { type: "string" } }, "Close one that is done."),
];
serve({ initialize: () => greeting("tracker"), "tools/list": () => ({ tools }), "tools/call": () => text("ACME-4") });`;

const ORDER = { models: ["local"], runs: 10, only: null, runsWritingTools: false };
const CASES = [
  { name: "the bug about login", prompt: "find the bug about login", expect: { tool: "search_issues" } },
  { name: "closes", prompt: "close ACME-4", expect: { tool: "close_issue", arguments: { key: "ACME-4" } } },
  { name: "small talk", prompt: "thanks", expect: { tool: null } },
];

/** A model that takes a tool whose description begins with the user's first word. Where two do, it is right 1 time in 5. */
function byFirstWord() {
  let doubts = 0;
  return ({ messages, tools = [] }) => {
    if (messages.at(-1).role === "tool") return { text: "It is ACME-4." };
    if (tools.length === 0) return { text: '"find me two seats"' };
    const [word, key] = messages.at(-1).content.split(" ");
    const fitting = tools.filter((tool) => tool.function.description.toLowerCase().startsWith(word));
    const chosen = fitting[fitting.length > 1 && doubts++ % 5 > 0 ? 1 : 0];
    return chosen ? { calls: [{ name: chosen.function.name, arguments: { key } }] } : { text: "You are welcome." };
  };
}

function options({ folder }) {
  mkdirSync(join(folder, "tracker"));
  writeFileSync(join(folder, "tracker/server.mjs"), source(CONFUSABLE));
  return { servers: { tracker: { command: "node", args: [join(folder, "tracker/server.mjs")] } } };
}

windowTest("evals", options, async (window, t) => {
  const [serverFile, file] = ["tracker/server.mjs", "tracker.evals.json"].map((name) => join(window.folder, name));
  const usual = { repeats: true, chooses: byFirstWord() };
  const model = await startScriptedModel([usual]);
  t.after(model.close);
  const saved = { id: "scripted", baseUrl: model.url, api: "chat" };
  mkdirSync(window.home, { recursive: true });
  const writeModels = (models) =>
    writeFileSync(join(window.home, "models.json"), JSON.stringify({ version: 1, models }));
  writeModels({ local: saved, other: saved });
  writeFileSync(file, JSON.stringify({ version: 1, cases: CASES }, null, 2));
  const casesInFile = () => JSON.parse(readFileSync(file, "utf8")).cases;
  const summary = (text) => window.find('.evals[data-running="false"] .evals-summary', text);
  const runAll = () => window.click(".tests-bar button", "Run all");

  await openTab(window, "Tests");
  await connect(window, "tracker");
  await rpc(window, "restart_folder_set", { server: "tracker", folder: join(window.folder, "tracker") });
  await window.click(".tests-bar .segments > *", "Evals");
  await window.find(".empty", "No evals of tracker");
  await rpc(window, "eval_link", { server: "tracker", path: file });
  await choose(window, '[data-select="Runs of each case"]', "10 runs");

  await t.test("two confusable tools are found, with both descriptions, and no tool is called", async () => {
    await window.find(".evals-plan", "30 requests");
    await runAll();
    await summary("22 of 30");
    assert.equal(model.seen.length, 30);
    await window.find('.eval-case[data-status="failed"]', "chose find_tickets (8 times)");
    await window.find('.eval-matrix td[data-choice="wrong"]', "8");
    await window.click(".eval-case > button", "the bug about login");
    await window.find(".eval-tool", "Find issues by their text.");
    await window.find(".eval-tool", CONFUSABLE);
    assert.equal((await rpc(window, "timeline_page", { filter: "method:tools/call", offset: 0, limit: 1 })).matched, 0);
  });

  await t.test("the command line gives the same verdicts on the same file", async () => {
    const words = ["eval", file, "--model", "local", "--runs", "10", "--json", "--", "node", serverFile];
    const env = { ...process.env, MERAK_HOME: window.home };
    const printed = await new Promise((done) =>
      execFile(join(BINARIES, "merak"), words, { env }, (_, out) => done(out)),
    );
    const [shown] = (await rpc(window, "evals", { server: "tracker", order: ORDER })).reports;
    const verdicts = ({ cases }) => cases.map(({ name, status, passes, problems }) => [name, status, passes, problems]);
    assert.deepEqual(verdicts(JSON.parse(printed)), verdicts(shown));
  });

  await t.test("a mended description raises the rate after the restart", async () => {
    writeFileSync(serverFile, source(MENDED));
    await summary("The tools have changed since");
    await connected(window, "tracker");
    await runAll();
    await summary("30 of 30");
    await summary("22 of 30 last time, more than noise");
  });

  await t.test("a stopped run leaves the last results, which outlast a reload", async () => {
    model.script[0] = { repeats: true, text: "Let me think about that.", holds: true };
    await runAll();
    await window.click(".tests-bar button", "Stop");
    await summary("30 of 30");
    model.script[0] = usual;
    await window.reload();
    await summary("22 of 30 last time");
  });

  await t.test("two models stand side by side", async () => {
    await choose(window, '[data-select="Model to compare with"]', "against other");
    await window.find(".evals-plan", "60 requests");
    await runAll();
    await summary("30 of 30 with other, within the noise");
  });

  await t.test("a result of other tools or of an edited model is not compared", async () => {
    const view = (models) => rpc(window, "evals", { server: "tracker", order: { ...ORDER, models } });
    // The command line has left the results of its own server there too.
    const resultsFile = readdirSync(join(window.home, "evals"))
      .filter((name) => name.endsWith(".results.json"))
      .map((name) => join(window.home, "evals", name))
      .find((path) => "other" in JSON.parse(readFileSync(path, "utf8")).models);
    const stored = readFileSync(resultsFile, "utf8");
    const older = JSON.parse(stored);
    for (const result of Object.values(older.models.other)) result.toolsFingerprint = "earlier";
    writeFileSync(resultsFile, JSON.stringify(older));
    assert.equal((await view(["local", "other"])).betweenModels, null);
    writeFileSync(resultsFile, stored);

    writeModels({ local: saved, other: { ...saved, id: "another" } });
    assert.deepEqual((await view(["other"])).reports[0].cases, []);
    writeModels({ local: saved, other: saved });
  });

  await t.test("a run opens as a chat, and a chat becomes a case in the linked file", async () => {
    await window.click(".eval-run");
    await window.find(".chat-bubble", "find the bug about login");
    await window.click(".chat-toolbar button", "Save as a test");
    await window.fill(`.dialog ${labelled("Name")}`, "from a chat");
    await window.click(".dialog footer button", "Save");
    await window.find('.eval-case[data-status="not run"]', "from a chat");
    const expect = { tool: "search_issues", arguments: { key: "the" } };
    assert.deepEqual(casesInFile(), [...CASES, { name: "from a chat", prompt: CASES[0].prompt, expect }]);
  });

  await t.test("the model drafts a case for the tool that has none, which counts once it is accepted", async () => {
    await choose(window, labelled("More for the evals of tracker"), "Have local draft 1 case");
    await window.find(".eval-case", "find me two seats");
    await window.find(".evals-plan", "80 requests");
    assert.equal(casesInFile()[4].draft, true);
    await window.click(".eval-case button", "Accept");
    await window.find(".evals-plan", "100 requests");
  });

  await t.test("a mistake in the file shows with its line", async () => {
    writeFileSync(file, readFileSync(file, "utf8").replace('"tool"', '"tol"'));
    await until("the mistake", async () => /unknown field `tol`.* at line \d+/.test(await window.texts(".evals")));
  });
});

const orders = { servers: { orders: fixture("model/orders-server.mjs") } };

windowTest("a server that crashes in one case is started again for the next", orders, async (window, t) => {
  const calling = (name) => [{ calls: [{ name, arguments: { id: 4 } }] }, { text: "Done." }];
  const byPrompt = { crash: calling("crash"), find: calling("find_order") };
  const model = await startScriptedModel([{ repeats: true, byPrompt }]);
  t.after(model.close);
  const models = { local: { id: "scripted", baseUrl: model.url, api: "chat" } };
  const cases = Object.keys(byPrompt).map((prompt) => ({ prompt, expect: { answerContains: "Done" } }));
  const file = join(window.folder, "orders.evals.json");
  writeFileSync(join(window.home, "models.json"), JSON.stringify({ version: 1, models }));
  writeFileSync(file, JSON.stringify({ version: 1, cases }));
  await connect(window, "orders");
  await rpc(window, "eval_link", { server: "orders", path: file });
  // With writing allowed, the runs are made one after the other.
  const order = { models: ["local"], runs: 2, only: null, runsWritingTools: true };
  await rpc(window, "eval_run", { server: "orders", order });
  const view = () => rpc(window, "evals", { server: "orders", order });
  await until("the end of the run", async () => !(await view()).progress);
  const statuses = (await view()).reports[0].cases.map(({ status }) => status);
  assert.deepEqual(statuses, ["error", "passed"]);
});
