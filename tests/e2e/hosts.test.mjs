import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  BINARIES,
  choose,
  connect,
  field,
  fixture,
  httpFixture,
  Key,
  labelled,
  openItem,
  openTab,
  pasted,
  savedProfiles,
  windowTest,
} from "./harness/index.mjs";

const SECRET = "s3cret-0123456789";

function write(window, file, text) {
  const path = join(window.folder, file);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

async function hostsConfigs(window) {
  const url = await httpFixture(window, "modern-server.mjs", "http");
  const mcpServers = {
    orders: { ...fixture("faulty-server.mjs"), env: { API_KEY: SECRET } },
    broken: { args: [] },
    unwanted: { command: "uvx", args: ["mcp-server-time"] },
  };
  write(window, ".config/Claude/claude_desktop_config.json", JSON.stringify({ mcpServers }, null, 2));
  const inputs = [{ id: "pin", type: "promptString", description: "The team's PIN", password: true }];
  const servers = { stars: { type: "http", url, headers: { "X-Pin": `\${input:pin}` } } };
  write(window, ".config/Code/User/mcp.json", `// mine\n${JSON.stringify({ inputs, servers })}`);
  return {};
}

windowTest("servers come from other hosts and go back to them", hostsConfigs, async (window, t) => {
  const env = {
    ...process.env,
    PATH: `${BINARIES}:${process.env.PATH}`,
    MERAK_HOME: window.home,
    MERAK_SECRETS: "file",
    no_proxy: "127.0.0.1",
  };

  await t.test("the first launch offers them, and an input is asked for", async () => {
    await window.find(".import-offer", "Found 3 servers in Claude Desktop and VS Code");
    await window.click(".import-offer button");
    await window.find(".host-refusal", "it has no command or URL");
    await window.click(labelled("Import unwanted"));
    await window.click(".dialog .primary", "Import 2 servers");
    await window.find(".host-refusal", "needs a value for pin");
    assert.deepEqual(Object.keys(savedProfiles(window)), ["orders"]);
    await window.type(labelled("stars: pin"), "pin-0123456789", Key.ENTER);
    await window.gone(".dialog");
    assert.deepEqual(Object.keys(savedProfiles(window)), ["orders", "stars"]);
    assert.doesNotMatch(JSON.stringify(savedProfiles(window)), /0123456789/);
    await window.find('.server-row[data-state="idle"]', "stars");
    assert.equal(await window.count(".timeline-row"), 0);
  });

  await t.test("a pasted entry is read as it is typed", async () => {
    await window.click(labelled("Import servers"));
    await window.find(".host-entry .badge", "saved");
    await window.find(".host-entry .badge", "name in use");
    assert.equal(await window.count(`${labelled("Import stars")}:checked`), 0);
    await openTab(window, "Paste");
    await window.type(labelled("Config snippet"), '"typed": {"command": "node", "env": {"RATE": 1.10}');
    await window.find(".host-refusal", "line");
    await window.type(labelled("Config snippet"), "},");
    await window.click(".dialog .primary", "Import 1 server");
    await window.gone(".dialog");
    assert.deepEqual(savedProfiles(window).typed, { command: "node", env: { RATE: "1.10" } });
  });

  await t.test("a snippet is copied without its secret, or for the tap", async () => {
    await window.click(".server-row > .row", "orders");
    await choose(window, labelled("More actions"), "Use in a host…");
    await choose(window, '[data-select="Host"]', "Cursor");
    await window.find(".snippet pre", "env:API_KEY");
    await window.click(".snippet .checkbox");
    await window.find(".snippet pre", '"tap"');
    await window.click(".dialog .primary", "Copy");
    await window.press(Key.ESCAPE);
    const { command, args } = JSON.parse(await pasted(window)).mcpServers.orders;
    execFileSync("node", fixture("sdk-host.mjs", '[{"name":"ok"}]', command, ...args).args, { env });
    await window.find(".server-row", "orders (tap)");
  });

  await t.test("the form's call is copied, and runs in a shell", async () => {
    await connect(window, "stars");
    await openItem(window, "route");
    await window.type(field("region"), "it's $HOME");
    await choose(window, labelled("Copy as a command"), "Copy as curl");
    await window.find(".notice", "Set STARS_X_PIN");
    const curl = await pasted(window);
    assert.match(String(execFileSync("sh", ["-c", curl], { env: { ...env, STARS_X_PIN: "1" } })), /"it's \$HOME"/);
    await choose(window, labelled("Copy as a command"), "Copy as a merak command");
    await window.gone(".notice", "STARS_X_PIN");
    assert.equal(String(execFileSync("sh", ["-c", await pasted(window)], { env })), "it's $HOME\n");
  });
});
