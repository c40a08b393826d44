import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startScriptedModel } from "../fixtures/model/server.mjs";
import { calling } from "./chat-helpers.mjs";
import { filesystem, fixture, httpFixture, Key, openTab, TESTS, until, windowTest } from "./harness/index.mjs";
import {
  atRest,
  call,
  camera,
  choose,
  connect,
  labelled,
  labels,
  modelFolder,
  places,
  rpc,
  watchCanvas,
} from "./sky-helpers.mjs";

const HELPDESK = JSON.parse(readFileSync(join(TESTS, "fixtures/helpdesk.json"), "utf8"));
const SEARCH = ".search input";
const selected = (window, name) => window.find(".sky-spoken", `${name},`);

function helpdesk(window, offer) {
  const file = join(window.folder, "offer.json");
  writeFileSync(file, JSON.stringify(offer));
  return fixture("listed-server.mjs", file);
}

/** The hub stalls in the middle of the weights. */
async function withStalledHub(window) {
  const hub = await httpFixture(window, "model-hub.mjs", modelFolder());
  const servers = { desk: helpdesk(window, HELPDESK), files: filesystem(window.folder) };
  return { servers, env: { HF_ENDPOINT: `${hub}/stalled`, NO_PROXY: "127.0.0.1" } };
}

windowTest("the sky is asked", withStalledHub, async (window, t) => {
  await watchCanvas(window);
  await connect(window, "desk", "files");

  await t.test("a selected server comes forward, and goes back", async () => {
    await labelled(window, "get_forecast", "move_file");
    await atRest(window);
    const whole = await camera(window);
    await window.click(".server-row > .row", "desk");
    await until("a closer view", async () => (await camera(window)).k > whole.k * 1.1);
    await window.click(".sky-note button", "Show all servers");
    await until("the whole sky", async () => Math.abs((await camera(window)).k - whole.k) < 0.01);
  });

  await t.test("the list and the sky find the same, on any server, and arrows reach every match", async () => {
    await window.fill(SEARCH, "glob");
    await window.find(".sky-note", "1 of 26 match");
    await window.press(Key.ENTER);
    await selected(window, "search_files");
    await window.fill(SEARCH, "get_");
    await window.find(".sky-note", "5 of 26 match");
    await window.run(() => document.querySelector(".sky-canvas").focus());
    for (const name of await window.texts(".item-row code")) {
      await window.press(Key.ARROW_RIGHT);
      await selected(window, name);
    }
    await window.fill(SEARCH, "");
  });

  await t.test("a download shows its progress, and is cancelled", async () => {
    await window.find('.likeness-note[data-method="words"]', "by words");
    await window.click(".likeness-offer", "91 MB");
    await window.find(".likeness-note", "20 of 91 MB");
    await window.click(".likeness-note button", "Cancel");
    await window.find(".likeness-offer", "91 MB");
    await rpc(window, "embeddings_install", { folder: window.folder });
    await window.find(".likeness-note [role=alert]", "config.json");
  });

  await t.test("with the model, a request lights up the tools that are like it", async () => {
    await rpc(window, "embeddings_install", { folder: modelFolder() });
    await window.find('.likeness-note[data-method="meaning"]', "", 120_000);
    await window.fill(SEARCH, "will it rain tomorrow");
    await window.press(Key.ENTER);
    await selected(window, "get_forecast");
    await window.find(".sky-note", "by meaning, and no model’s choice");
    await labelled(window, "“will it rain tomorrow”", "1");
  });

  await t.test("with no model to ask, the request waits in the chat", async () => {
    await window.click(".sky-note button", "Ask the model");
    await until("the request in the box", () =>
      window.run(() => document.querySelector(".chat-composer textarea")?.value === "will it rain tomorrow"),
    );
  });

  await t.test("look-alikes go by meaning too", async () => {
    await openTab(window, "Context");
    await window.find(".look-alikes li", "find_tickets");
  });
});

const reads = { readOnlyHint: true };
const takes = (name) => ({ type: "object", properties: { [name]: { type: "string" } }, required: [name] });
const SHOP = {
  tools: [
    { name: "shop_list_orders", description: "Lists orders.", annotations: reads, inputSchema: { type: "object" } },
    { name: "shop_get_order", description: "One order.", annotations: reads, inputSchema: takes("order_id") },
    {
      name: "shop_refund",
      description: "Pays back.",
      annotations: { destructiveHint: true },
      inputSchema: takes("receipt"),
    },
    { name: "shop_ping", description: "Answers.", inputSchema: { type: "object" } },
  ],
  results: {
    shop_get_order: { content: [{ type: "text", text: "Paid, receipt R-77." }] },
    shop_ping: { content: [], isError: true },
  },
};

windowTest(
  "lenses",
  (window) => ({ servers: { shop: helpdesk(window, SHOP) } }),
  async (window, t) => {
    const model = await startScriptedModel([
      calling("shop_list_orders"),
      calling("shop_get_order", { order_id: "4" }),
      { text: "It is paid." },
      { repeats: true, ...calling("shop_list_orders") },
    ]);
    t.after(model.close);
    const models = { local: { id: "scripted", baseUrl: model.url, api: "chat" } };
    writeFileSync(join(window.home, "models.json"), JSON.stringify({ version: 1, models }));
    await window.reload();
    await watchCanvas(window);
    await connect(window, "shop");
    await labelled(window, "list_orders", "get_order", "refund", "ping");
    const through = async (lens, note) => {
      await choose(window, "Lens", lens);
      await window.find(".sky-note", note);
    };

    await t.test("what reads and what destroys", async () => {
      await through("reads and writes", "2 of 4 tools may write");
      assert.deepEqual(await window.texts(".sky-legend li"), [
        "reads 2",
        "writes 0",
        "may destroy 1",
        "does not say 1",
      ]);
    });

    await t.test("the model is asked from the sky, and its calls trace their path", async () => {
      await rpc(window, "chat_settings_set", { settings: { ...(await rpc(window, "chat_settings")), model: "local" } });
      await window.fill(SEARCH, "where is my order");
      await window.click(".sky-note button", "Ask the model (local)");
      await window.find(".chat-answer", "It is paid.");
      await openTab(window, "Sky");
      await through("none", "The chat’s path: 2 calls");
      await labelled(window, "1", "2");
    });

    await t.test("errors and latency", async () => {
      await call(window, "shop", "shop_ping");
      await through("errors and latency", "mean latency");
      await until("the failure", async () =>
        (await labels(window)).some(({ text }) => text.startsWith("ping · 1 of 1 failed")),
      );
    });

    await t.test("what no test covers, and what an eval confuses", async () => {
      await through("untested", "4 of 4 tools");
      const file = join(window.folder, "shop.evals.json");
      const cases = [{ name: "one", prompt: "order 4", expect: { tool: "shop_get_order" } }];
      writeFileSync(file, JSON.stringify({ version: 1, cases }));
      await rpc(window, "eval_link", { server: "shop", path: file });
      await window.find(".sky-note", "3 of 4 tools");
      await through("eval confusions", "No eval has been run");
      await rpc(window, "eval_run", {
        server: "shop",
        order: { models: ["local"], runs: 2, only: null, runsWritingTools: false },
      });
      await window.find(".sky-note", "local chose wrongly in 2 of 2 runs");
      await window.find(".sky-legend li", "wanted, to chosen");
      await labelled(window, "get_order · missed 2 of 2");
    });

    await t.test("what has changed", async () => {
      await through("what changed", "Nothing to compare yet");
      helpdesk(window, { ...SHOP, tools: [...SHOP.tools.slice(0, 3), { ...SHOP.tools[3], name: "shop_hours" }] });
      await rpc(window, "server_connect", { server: "shop" });
      await window.find(".sky-note", "Removed: shop_ping");
      await window.find(".sky-legend li", "added 1");
    });

    await t.test("data flows by names, and then by a value that was handed on", async () => {
      await choose(window, "Lens", "none");
      await choose(window, "Arrange", "data flow");
      await labelled(window, "order_id");
      assert.equal((await places(window, "flow")).has("shop_refund"), false);
      await call(window, "shop", "shop_refund", { receipt: "R-77" });
      await window.find(".sky-legend li", "seen in calls");
      await labelled(window, "receipt", "refund");
    });
  },
);
