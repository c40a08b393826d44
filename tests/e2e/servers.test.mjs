import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import {
  addServer,
  choose,
  connect,
  connected,
  filesystem,
  fixture,
  httpFixture,
  Key,
  labelled,
  openItem,
  openTab,
  rpc,
  run,
  savedProfiles,
  windowTest,
} from "./harness/index.mjs";

const servers = {
  doomed: fixture("faulty-server.mjs", "crash-at-start"),
  faulty: fixture("faulty-server.mjs"),
  sloppy: fixture("faulty-server.mjs", "bad-item"),
};

windowTest("servers that fail", { servers }, async (window, t) => {
  await t.test("a crash at the start shows its step, exit code and last stderr lines", async () => {
    await window.click(".server-row > .row", "doomed");
    await window.click(".server-pane button", "Connect");
    await window.find('.server-row[data-state="failed"]', "exit 7");
    await window.find(".failure", "Failed at: handshake");
    await window.find(".failure pre", "KeyError: 'API_KEY'");
    await window.find('.timeline-row[data-status="error"]', "7");
  });

  await t.test("a crash in a call shows under the form, and the server restarts from there", async () => {
    await connect(window, "faulty");
    await openItem(window, "crash");
    await run(window, "failed");
    await window.find(".result-body .failure", "exit 7");
    await window.find(".result-body .failure pre", "KeyError: 'API_KEY'");
    await window.click(".detail button", "Restart");
    await connected(window, "faulty");
  });

  await t.test("a call shows its progress and can be cancelled, and its late reply is marked", async () => {
    await openItem(window, "endless");
    await run(window, "waiting");
    await window.find(".result-body", "Working");
    await window.click("button", "Cancel");
    await window.find(".result-status", "cancelled");
    await window.find(".detail .button.primary:enabled");
    await window.fill(labelled("Filter"), "name:endless");
    await window.find('.timeline-row[data-status="late"]');
    await window.fill(labelled("Filter"), "");
    await choose(window, labelled("Actions for faulty"), "Disconnect");
  });

  await t.test("a bad item is listed as such beside the good ones", async () => {
    await connect(window, "sloppy");
    await window.find(".item-row code:not(.tone-error)", "ok");
    await window.click(".item-row code.tone-error", "bare");
    await window.find(".item-header .problem", "inputSchema");
  });

  await t.test("a server with one worker is offered to run without the GET stream", async () => {
    await addServer(window, await httpFixture(window, "faulty-http.mjs", "one-worker"), "single");
    await window.find(".server-pane .section", "GET");
    await openItem(window, "ok");
    await run(window, "waiting");
    await window.click("button", "Run without the GET stream");
    await window.gone(".result-status", "waiting");
    await connected(window, "single");
    await run(window);
  });

  await t.test("a command that does not exist names the step", async () => {
    await addServer(window, "no-such-command --flag", "missing");
    await window.find(".failure", "Failed at: start the process");
  });
});

windowTest(
  "a profile is edited, duplicated and removed, and its secret stays out of the file",
  { servers: { one: servers.faulty } },
  async (window) => {
    const profiles = () => readFileSync(join(window.home, "profiles.json"), "utf8");
    await choose(window, labelled("Actions for one"), "Edit…");
    await window.fill(labelled("Name"), "renamed");
    for (const [index, argument] of ["plain", "two words", ""].entries()) {
      await window.click(labelled("Add argument"));
      if (argument) await window.type(labelled(`Argument ${index + 2}`), argument);
    }
    await window.click(labelled("Add variable"));
    await window.type(labelled("Name of variable 1"), "FLAVOUR");
    await window.type(labelled("Value of variable 1"), "open-sesame");
    await window.click(labelled("Keep variable 1 secret"));
    await choose(window, '[data-select="Protocol"]', "2025-03-26");
    await window.type(labelled("Idle time-out in seconds"), "x", Key.ENTER);
    await window.find("footer [role=alert]", "number of seconds");
    await window.type(labelled("Idle time-out in seconds"), Key.BACK_SPACE, "30", Key.ENTER);

    await connected(window, "renamed");
    await window.find(".server-pane", "2025-03-26 (pinned)");
    await openItem(window, "argv");
    await run(window);
    await window.click(".segment", "Text");
    await window.find(".result-body", '["two words",""]');
    assert.doesNotMatch(profiles(), /open-sesame/);
    assert.equal(JSON.parse(profiles()).mcpServers.renamed.idleTimeoutSecs, 30);

    await openTab(window, "Server");
    const { env } = JSON.parse(profiles()).mcpServers.renamed;
    await window.click(".server-pane button", "Edit");
    await window.type(labelled("Value of variable 1"), "x", Key.BACK_SPACE);
    await window.type(labelled("Total time-out in seconds"), "90", Key.ENTER);
    await window.gone(labelled("Value of variable 1"));
    const edited = JSON.parse(profiles()).mcpServers.renamed;
    assert.deepEqual([edited.totalTimeoutSecs, edited.env], [90, env]);

    await choose(window, labelled("More actions"), "Duplicate");
    await window.find(".server-row:nth-child(2)");
    await choose(window, labelled("Actions for renamed"), "Remove…");
    await window.click("footer button", "Remove");
    await window.gone(".server-row:nth-child(2)");
    const [copy, ...others] = Object.values(JSON.parse(profiles()).mcpServers);
    assert.deepEqual([copy.args.slice(1), others], [["plain", "two words", ""], []]);
  },
);

const trusted = { ...servers.faulty, env: { API_TOKEN: "made-up-4f9c2e71" }, repeatOnSave: ["ok"] };
windowTest(
  "consent to repeat a write lapses with the command, and not before",
  { servers: { trusted } },
  async (window) => {
    const edit = async (change) => {
      await choose(window, labelled("Actions for trusted"), "Edit…");
      await change?.();
      await window.click(".dialog footer button:not(.primary)", "Save");
      await window.gone(".dialog");
      return savedProfiles(window).trusted.repeatOnSave;
    };
    // The first save moves the secret into the store, and the second finds it there.
    assert.deepEqual([await edit(), await edit()], [["ok"], ["ok"]]);
    const addArgument = async () => {
      await window.click(labelled("Add argument"));
      await window.type(labelled("Argument 2"), "--production");
    };
    assert.equal(await edit(addArgument), undefined);
  },
);

windowTest("a server that is added by a relative path keeps its folder", {}, async (window) => {
  const { command, args } = fixture("faulty-server.mjs");
  const add = (name, script) =>
    rpc(window, "server_save", { server: null, name, profile: { command, args: [script] }, secret: [] });
  await add("near", relative(process.cwd(), args[0]));
  await add("anywhere", args[0]);
  const { near, anywhere } = savedProfiles(window);
  assert.deepEqual([near.cwd, anywhere.cwd], [process.cwd(), undefined]);
});

windowTest("a window that is started in the root folder means the home folder by a dot", {}, async (window) => {
  await window.restartApart(0, { cwd: "/", env: { HOME: window.folder } });
  await rpc(window, "server_save", { server: null, name: "files", profile: filesystem("."), secret: [] });
  assert.equal(savedProfiles(window).files.cwd, window.folder);
});

windowTest("pasted text keeps its line ends, in a command line and in a secret", {}, async (window) => {
  const copy = async (text) => {
    await window.click(labelled("Import servers"));
    await openTab(window, "Paste");
    await window.type(labelled("Config snippet"), text.replaceAll("\n", Key.ENTER));
    for (const key of ["a", "c"]) await window.press(key, Key.CONTROL);
    await window.press(Key.ESCAPE);
    await window.gone(".dialog");
  };
  const lines = `node \\\n  ${servers.faulty.args[0]} \\\n  - last`;
  await copy(lines);
  await window.click(labelled("Add: server"));
  await window.click(labelled("Command line or URL"));
  await window.press("v", Key.CONTROL);
  await window.find(labelled("Argument 3"));
  await window.fill(labelled("Name"), "continued");
  await window.click(labelled("Add variable"));
  await window.type(labelled("Name of variable 1"), "LINES");
  await window.click(labelled("Keep variable 1 secret"));
  await window.click(labelled("Value of variable 1"));
  await window.press("v", Key.CONTROL);
  await window.press(Key.ENTER);
  await connected(window, "continued");
  assert.deepEqual(savedProfiles(window).continued.args, [servers.faulty.args[0], "-", "last"]);
  assert.ok(readFileSync(join(window.home, "secrets.json"), "utf8").includes(JSON.stringify(lines)));
});
