import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { appendFileSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import {
  BINARIES,
  choose,
  connect,
  connected,
  field,
  fixture,
  Key,
  labelled,
  openItem,
  openTab,
  rpc,
  run,
  TESTS,
  until,
  windowTest,
} from "./harness/index.mjs";

const SECRET = "sk-0123456789abcdef";

// It writes a data file beside its source at each start and call, as many servers do.
const source = (word, more = "") => `
import { writeFileSync } from "node:fs";
import { greeting, serve, text, tool } from "${pathToFileURL(join(TESTS, "fixtures/raw-stdio.mjs"))}";
const note = () => writeFileSync(new URL("state.json", import.meta.url), String(Math.random()));
note();
serve({
  initialize: () => greeting("greeter", { tools: {} }),
  "tools/list": () => ({ tools: [{ ...tool("greet", { name: { type: "string" } }), annotations: { readOnlyHint: true } }, ${more}] }),
  "tools/call": ({ params }) => (note(), text(JSON.stringify({ lang: "en", said: "${word} " + params.arguments.name }))),
});`;

function options({ folder }) {
  mkdirSync(join(folder, "greeter"));
  writeFileSync(join(folder, "greeter/server.mjs"), source("Hello"));
  const greeter = { command: "node", args: [join(folder, "greeter/server.mjs")] };
  return { servers: { greeter, shop: { ...fixture("saved-calls-server.mjs"), env: { API_KEY: SECRET } } } };
}

windowTest("the loop of edit, run and compare", options, async (window, t) => {
  const file = join(window.folder, "greeter/server.mjs");
  const changed = (sign, text) => window.find(`.result-line[data-change="${sign}"]`, text);
  async function command(typed, first = typed) {
    await window.press("p", Key.CONTROL);
    await window.type(".palette input", typed);
    await window.find('.palette-entry[aria-selected="true"]', first);
    await window.press(Key.ENTER);
    await window.gone(".palette");
  }
  async function open(name) {
    await command(name);
    await window.find(".item-header h2", name);
  }
  async function save(name, fill = () => {}) {
    await window.press("s", Key.CONTROL);
    await window.fill(`.dialog ${labelled("Name")}`, name);
    await fill();
    await window.click(".dialog footer button", "Save");
    await window.gone(".dialog");
  }

  // Without a GPU, drawing the sky would take most of the time.
  await openTab(window, "Tests");

  await t.test("a save restarts the server and shows the new result, with no click", async () => {
    await connect(window, "greeter");
    await window.click(".server-pane .checkbox", "Restart on save");
    await until("the folder", async () => (await window.value(labelled("Watched folder"))).endsWith("greeter"));
    await openItem(window, "greet");
    await window.type(field("name"), "Ada");
    await run(window);

    writeFileSync(file, source("Howdy", 'tool("wave")'));
    await changed("removed", "Hello Ada");
    await changed("added", "Howdy Ada");
    await window.find(".json-line", "Howdy Ada");
    await window.find(".restart-note", "server.mjs");
    await window.click('.restart-note .disclosure[aria-expanded="false"]');
    await window.find(".restart-changes", "wave");
    await window.find(".item-row", "wave");
  });

  await t.test("a save that breaks the server says why, and the next one mends it", async () => {
    writeFileSync(file, "this is no JavaScript");
    await window.find(".restart-note pre", "SyntaxError");
    // As editors do that write a copy and then rename it.
    writeFileSync(`${file}.tmp`, source("Hi"));
    renameSync(`${file}.tmp`, file);
    await changed("removed", "Howdy Ada");
    await changed("added", "Hi Ada");
    await window.click('.restart-note .disclosure[aria-expanded="false"]');
    await window.find(".restart-changes", "wave");
  });

  await t.test("any two results are compared, and what the server wrote has caused no call", async () => {
    await openTab(window, "History");
    await changed("removed", "Howdy Ada");
    assert.equal(await window.count(".history-row"), 3);
    await window.click(".history-row:nth-child(3) input");
    await window.find(".json-line", "Hello Ada");
    await window.click(".history-row:nth-child(1) input");
    await changed("removed", "Hello Ada");
    await changed("added", "Hi Ada");
    await openTab(window, "Result");
  });

  await t.test("a result names its arguments where they are not the form's", async () => {
    const item = { server: "greeter", kind: "tool", key: "greet" };
    await rpc(window, "call_start", { item, arguments: '{ "name": "Grace" }' });
    await window.find(".result-arguments", '{"name":"Grace"}');
    await window.fill(field("name"), "Grace");
    await window.gone(".result-arguments");
    await window.fill(field("name"), "Ada");
    await run(window);
    assert.equal(await window.count(".result-arguments"), 0);
  });

  await t.test("Merak's own files are no save", async () => {
    const latest = async () => (await rpc(window, "restart_on_save", { server: "greeter" })).latest;
    const before = await latest();
    for (const name of ["a.calls.json", "a.evals.json", "a.snapshot.json", "merak-calls.schema.json", "a.merak"]) {
      writeFileSync(join(window.folder, "greeter", name), "{}");
    }
    writeFileSync(file, source("Ahoy"));
    await changed("added", "Ahoy Ada");
    assert.notEqual((await latest()).at, before.at);
    assert.deepEqual((await latest()).files, ["server.mjs"]);
    const { ownFiles } = await rpc(window, "restart_on_save", { server: "greeter" });
    assert.deepEqual(
      ownFiles.filter((name) => name !== "state.json"),
      [],
    );
  });

  await t.test("a linked file of tests is no save, whatever its name", async () => {
    const linked = { saved_link: "calls.json", eval_link: "my-evals.json" };
    const inFolder = (name) => join(window.folder, "greeter", name);
    for (const [command, name] of Object.entries(linked)) {
      await rpc(window, command, { server: "greeter", path: inFolder(name) });
    }
    writeFileSync(file, source("Hey"));
    await changed("added", "Hey Ada");
    for (const name of Object.values(linked)) appendFileSync(inFolder(name), "\n");
    writeFileSync(file, source("Howdy"));
    await changed("added", "Howdy Ada");
    const { latest, ownFiles } = await rpc(window, "restart_on_save", { server: "greeter" });
    assert.deepEqual([latest.files, ownFiles.filter((name) => name !== "state.json")], [["server.mjs"], []]);
    for (const command of Object.keys(linked)) await rpc(window, command, { server: "greeter", path: null });
  });

  await t.test("a build's output counts although git ignores it, and no other ignored file does", async () => {
    const root = join(window.folder, "built");
    const build = (word) => {
      rmSync(join(root, "dist"), { recursive: true, force: true });
      mkdirSync(join(root, "dist"), { recursive: true });
      writeFileSync(join(root, "dist/index.mjs"), source(word));
    };
    build("One");
    writeFileSync(join(root, ".gitignore"), "dist\nscratch.js\n");
    const profile = { command: "node", args: ["dist/index.mjs"], cwd: root, watchFolder: "." };
    await rpc(window, "server_save", { name: "built", profile, secret: [] });
    await connect(window, "built");
    for (const word of ["Two", "Three"]) {
      const before = (await rpc(window, "restart_on_save", { server: "built" })).latest;
      writeFileSync(join(root, "scratch.js"), word);
      build(word);
      const { files } = await until("a restart", async () => {
        const restart = (await rpc(window, "restart_on_save", { server: "built" })).latest;
        return restart.at !== before?.at && restart.changes && restart;
      });
      assert.ok(files.includes(join("dist", "index.mjs")) && !files.includes("scratch.js"), String(files));
    }
    await rpc(window, "server_remove", { server: "built" });
    await window.click(".server-row > .row", "greeter");
  });

  await t.test("a tool that may write is called again only by a key, or once it is allowed", async () => {
    const pay = 'tool("pay")';
    writeFileSync(file, source("Hi", pay));
    await openItem(window, "pay");
    await run(window);
    writeFileSync(file, source("Bye", pay));
    await window.find(".restart-repeat", "not called again: it may write");
    await window.press("g", Key.CONTROL);
    await changed("added", "Bye");
    writeFileSync(file, source("So long", pay));
    await window.click(".restart-repeat button", "On every save");
    await changed("added", "So long");
    writeFileSync(file, source("Farewell", pay));
    await changed("added", "Farewell");
  });

  await t.test("the palette reaches actions and items, and saved calls run with their expectations", async () => {
    await command("connect shop", "Connectshop");
    await connected(window, "shop");
    await open("order");
    await run(window);
    await save("keeps its id", async () => {
      await window.click(labelled("A value at a path"));
      await window.type(labelled("Path 1"), ".id");
    });
    await save("is short", () => window.type(labelled("Most tokens"), "2"));
    await open("unlock");
    await window.type(field("key"), SECRET);
    await run(window);
    await save("unlocks");
    await command("run all", "Run all saved calls");
    await window.find(".saved-heading", "2 passed1 failed");
    await window.find(".saved-miss", "Expected at most 2 tokens");

    await choose(window, labelled("Actions for is short"), "Edit");
    await window.fill(labelled("Most tokens"), "200");
    await window.press(Key.ENTER);
    await window.gone(".dialog");
    await window.click(labelled("Run is short"));
    await window.find(".saved-heading", "3 passed");
  });

  await t.test("their export holds no secret, passes in merak run, and imports as itself", async () => {
    const path = join(window.folder, "shop.calls.json");
    await rpc(window, "saved_export", { server: "shop", path });
    const exported = readFileSync(path, "utf8");
    assert.match(exported, /"content\[0\]\.text\.id": 9007199254740993/);
    assert.match(exported, /"key": "\[masked:API_KEY\]"/);
    const env = { ...process.env, MERAK_HOME: window.home, MERAK_SECRETS: "file" };
    const ran = spawnSync(join(BINARIES, "merak"), ["run", path, "--server", "shop"], { env, encoding: "utf8" });
    assert.match(ran.stdout, /3 of 3 calls passed/);
    assert.equal(await rpc(window, "saved_import", { server: "shop", path }), 0);
    assert.equal(spawnSync("grep", ["-rl", SECRET, join(window.home, "history"), path]).status, 1);
  });

  await t.test("a run can be stopped", async () => {
    await open("hang");
    await save("never ends");
    await window.click(labelled("Run never ends"));
    await window.find('.saved-row[data-state="running"]');
    await window.click(".saved-heading button", "Stop");
    await window.find('.saved-row[data-state="unrun"]', "never ends");
  });

  await t.test("theme, layout, place, arguments, history and saved calls outlast the window", async () => {
    const sidebar = () => window.run(() => document.querySelector(".pane").offsetWidth);
    const place = () => window.driver.manage().window().getRect();
    await command("light theme", "Light theme");
    await window.resize(1300, 800);
    await window.driver.manage().window().setRect({ x: 40, y: 30, width: 1300, height: 800 });
    const before = await sidebar();
    await window.type(labelled("Resize the sidebar"), Key.ARROW_RIGHT);
    const width = await until("a wider sidebar", async () => (await sidebar()) > before && sidebar());
    const { profile } = (await rpc(window, "servers", {})).find(({ name }) => name === "shop");
    await rpc(window, "server_save", { name: "store", server: "shop", profile, secret: [] });
    await until("the preferences to be written", () => {
      const kept = JSON.parse(readFileSync(join(window.home, "window.json"), "utf8"));
      return kept.place.x === 40 && kept["page.layout:horizontal"].servers > (100 * (width - 5)) / 1300;
    });

    await window.restart();
    await window.find('html[data-scheme="light"]');
    assert.deepEqual(await place(), { x: 40, y: 30, width: 1300, height: 800 });
    await until("the sidebar's width", async () => Math.abs((await sidebar()) - width) <= 2);
    await connect(window, "greeter");
    await open("greet");
    assert.equal(await window.value(field("name")), "Ada");
    await openTab(window, "History");
    await window.click(".history-row:nth-last-child(1) input");
    await window.click(".history-row:nth-last-child(2) input");
    await changed("added", "Howdy Ada");
    await openTab(window, "Result");

    await connect(window, "store");
    await open("unlock");
    assert.equal(await window.value(field("key")), "[masked:API_KEY]");
    await run(window);
    await openTab(window, "Tests");
    await window.find(labelled("Saved calls of store"), "keeps its id");
  });
});
