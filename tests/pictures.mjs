// Takes the manual's screenshots in the real window: node tests/pictures.mjs [NAME…]
// The sky's picture needs `npm ci` in tests/bench/meaning. Servers run from their own folders, so that no picture shows a path.
import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { publicServers } from "./bench/meaning/servers.mjs";
import { startAgent, writeServer } from "./e2e/agent-helpers.mjs";
import { appServer, inApp, openApp, SHOWN, showSideBySide } from "./e2e/apps-helpers.mjs";
import { answered, COFFEE, calling, say } from "./e2e/chat-helpers.mjs";
import {
  choose,
  everything,
  field,
  filesystem,
  fixture,
  httpFixture,
  Key,
  labelled,
  openItem,
  openMessage,
  openTab,
  run,
  TESTS,
  Window,
} from "./e2e/harness/index.mjs";
import { call, connect, modelFolder, rpc } from "./e2e/sky-helpers.mjs";
import { startScriptedModel } from "./fixtures/model/server.mjs";

const fromItsFolder = ({ command, args: [script, ...rest] }) => ({
  command,
  args: [basename(script), ...rest],
  cwd: relative(TESTS, dirname(script)),
});
const select = (window, server) => window.click(".server-row > .row", server);

function shopFiles({ folder }) {
  const order = (id) => ({
    id: 4100 + id,
    status: ["paid", "shipped", "refunded"][id % 3],
    total: 12 + ((id * 37) % 90),
  });
  mkdirSync(join(folder, "shop"));
  writeFileSync(
    join(folder, "shop/orders.json"),
    JSON.stringify(
      Array.from({ length: 60 }, (_, id) => order(id)),
      null,
      2,
    ),
  );
  return { ...filesystem("."), cwd: join(folder, "shop") };
}

async function threeServers(window) {
  await window.open({ servers: { filesystem: shopFiles(window), everything: everything(), coffee: COFFEE } });
  await connect(window, "filesystem", "everything", "coffee");
  await sleep(2000);
  await call(window, "filesystem", "list_directory", { path: "." });
  await call(window, "everything", "get-sum", { a: 2, b: 40 });
  await call(window, "coffee", "rate_place", { stars: 5 });
  await call(window, "everything", "get-sum", { a: "two" });
  await call(window, "filesystem", "get_file_info", { path: "orders.json" });
  await call(window, "everything", "echo", { message: "Polaris" });
  await call(window, "everything", "get-tiny-image");
  await select(window, "filesystem");
  await openItem(window, "read_text_file");
  await window.type(field("path"), "orders.json");
  await run(window);
}

const SCENES = {
  window: threeServers,

  async sky(window) {
    await window.open({ servers: { ...publicServers(window.folder), filesystem: shopFiles(window) } });
    await rpc(window, "embeddings_install", { folder: modelFolder() });
    await connect(window, "playwright", "notion", "filesystem", "memory", "everything");
    await window.find('.likeness-note[data-method="meaning"]');
    await call(window, "filesystem", "list_directory", { path: "." });
    await call(window, "everything", "get-sum", { a: 2, b: 40 });
    await call(window, "memory", "search_nodes", { query: "Polaris" });
    await call(window, "filesystem", "read_text_file", { path: "orders.json" });
    await window.click(".timeline-row", "list_directory");
    await window.type(labelled("Search items"), "save what the page looks like");
    await window.find(".sky-note", "Likeness by meaning");
  },

  async chat(window) {
    const model = await startScriptedModel([calling("get_coffee_place_card"), { text: "Here it is. How was it?" }]);
    await window.open({ servers: { coffee: COFFEE } });
    const models = { local: { id: "scripted", baseUrl: model.url, api: "chat" } };
    writeFileSync(join(window.home, "models.json"), JSON.stringify({ version: 1, models }));
    await connect(window, "coffee");
    await select(window, "coffee");
    await openTab(window, "Chat");
    await choose(window, ".chat-model", "local");
    await say(window, "Show me the Little Dipper");
    await answered(window, "Here it is.");
    await inApp(window, () => window.click(labelled("5 of 5 stars")), ".chat");
    await openMessage(window, "is:model", "step 2");
    return model.close;
  },

  async "sky-5000"(window) {
    await window.open({ servers: { load: fromItsFolder(fixture("load-server.mjs", "--tools", "5000")) } });
    await connect(window, "load");
    await window.find(".sky-canvas");
  },

  async "sky-context"(window) {
    await threeServers(window);
    await openTab(window, "Context");
  },

  async "window-light"(window) {
    const pricing = fromItsFolder(fixture("faulty-server.mjs", "crash-at-start"));
    await window.open({ theme: "light", servers: { filesystem: shopFiles(window), pricing } });
    await connect(window, "filesystem");
    await openTab(window, "Catalog");
    await rpc(window, "server_connect", { server: "pricing" });
    await window.find('.server-row[data-state="failed"]');
    await select(window, "pricing");
  },

  async apps(window) {
    await window.open({ servers: { coffee: COFFEE }, args: ["--call", "get_coffee_place_card", "--server", "coffee"] });
    await window.find(`${SHOWN}[data-step="done"]`);
    await window.click(labelled("Maximise view"));
    await showSideBySide(window);
  },

  async "apps-diagnosis"(window) {
    await window.open({
      servers: { fixtures: fromItsFolder(appServer("fixtures", "http://127.0.0.1:8001", "http://127.0.0.1:8002")) },
    });
    await connect(window, "fixtures");
    await select(window, "fixtures");
    await openApp(window, "blocked");
  },

  async findings(window) {
    const tool = (name, description, properties, more) => ({
      name,
      description,
      inputSchema: { type: "object", properties },
      ...more,
    });
    const tools = [
      tool("search_orders", "Finds orders by customer, date or tag.", { tags: { type: "array" } }),
      tool("orders.refund", "Pays a customer back.", {}),
      tool(
        "count_stock",
        "Counts what is left of a product.",
        {},
        { outputSchema: { type: "object", properties: { count: { type: "integer" } } } },
      ),
    ];
    const offer = join(window.folder, "offer.json");
    writeFileSync(
      offer,
      JSON.stringify({ tools, results: { count_stock: { content: [], structuredContent: { count: "12" } } } }),
    );
    await window.open({ servers: { shop: fixture("listed-server.mjs", offer) } });
    await connect(window, "shop");
    await select(window, "shop");
    await openItem(window, "count_stock");
    await run(window);
    await openTab(window, "Findings");
    await window.fill(labelled("Filter"), "method:tools");
  },

  async loop(window) {
    const file = join(window.folder, "workshop/server.mjs");
    const greet = (word) => `greet: () => text(JSON.stringify({ lang: "en", said: "${word}, world" }))`;
    mkdirSync(dirname(file));
    await window.open({ servers: { workshop: fromItsFolder(writeServer(file, `{ ${greet("Hello")} }`)) } });
    await connect(window, "workshop");
    await select(window, "workshop");
    await window.click(".server-pane .checkbox", "Restart on save");
    await window.find(labelled("Watched folder"));
    await openItem(window, "greet");
    await run(window);
    writeServer(file, `{ ${greet("Howdy")}, wave: () => text("~") }`);
    await window.click(".restart-repeat button", "On every save");
    await window.find(".result-line", "Howdy");
  },

  async agent(window) {
    await window.open();
    const { client, use } = await startAgent(window.home);
    const file = join(window.folder, "workshop.mjs");
    const { session_id } = (
      await use("connect", fromItsFolder(writeServer(file, "{ count: () => text(String(++count)) }")))
    ).reply;
    writeServer(file, "{ count: () => text(String(++count)), reset: () => text(String(count = 0)) }");
    await use("restart", { session_id });
    await select(window, "(agent");
    const steer = async (message) => {
      await window.type(labelled("Message to the agent"), message, Key.ENTER);
      await window.find(".steering-messages li", message);
    };
    await steer("Call count twice");
    await use("tools_call", { session_id, tool_name: "count" });
    await steer("Then try reset");
    return () => client.close();
  },

  async "sign-in"(window) {
    await window.open({ servers: { guarded: { url: await httpFixture(window, "oauth-server.mjs", "{}") } } });
    await select(window, "guarded");
    await window.click(".server-pane button", "Connect");
    await window.find(".sign-in-prompt");
  },
};

process.chdir(TESTS);
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SCENES)) {
  const window = new Window();
  try {
    const cleanUp = await SCENES[name](window);
    await window.driver.actions().move({ x: 120, y: 760, duration: 0 }).perform();
    await sleep(2500);
    await window.screenshot(join(TESTS, "../docs/images", `${name}.png`));
    await cleanUp?.();
  } finally {
    await window.close();
  }
}
