import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import {
  BINARIES,
  choose,
  connected,
  httpFixture,
  labelled,
  openItem,
  run,
  until,
  windowTest,
} from "./harness/index.mjs";

const ROBOT = { client_secret: "sesame-robot" };
let url;

const pathWithBrowser = (window) => `${window.folder}:${process.env.PATH}`;

/** The system's browser is a script that writes down the address that it is given. */
async function prepare(window) {
  const settings = { methods: ["none", "client_secret_basic"], clients: { robot: ROBOT } };
  url = await httpFixture(window, "oauth-server.mjs", JSON.stringify(settings));
  const script = `#!/bin/sh\necho "$1" >> '${join(window.folder, "opened")}'\n`;
  writeFileSync(join(window.folder, "xdg-open"), script, { mode: 0o755 });
  writeFileSync(join(window.folder, "opened"), "");
  return { servers: { guarded: { url } }, env: { PATH: pathWithBrowser(window) } };
}

windowTest("signing in", prepare, async (window, t) => {
  const opened = () => readFileSync(join(window.folder, "opened"), "utf8").split("\n").filter(Boolean);
  const showServer = () => window.click(".server-row > .row", "guarded");
  const press = (label) => window.click(".server-pane button", label);
  const set = (changes) => fetch(new URL(`/set?${JSON.stringify(changes)}`, url));
  const approve = async () => {
    const before = opened().length;
    await window.click(".sign-in-prompt button", "Open the browser");
    const page = await fetch(await until("the browser to open", () => opened()[before]));
    assert.match(await page.text(), /close this tab/);
    await window.gone(".sign-in-prompt");
  };
  const env = { ...process.env, PATH: pathWithBrowser(window), MERAK_HOME: window.home, MERAK_SECRETS: "file" };
  const merak = (...args) => promisify(execFile)(join(BINARIES, "merak"), [...args, "--server", "guarded"], { env });

  await t.test("the browser waits for consent, and cancelling closes the callback", async () => {
    await showServer();
    await press("Connect");
    const address = new URL(await (await window.find(".sign-in-prompt .well")).getAttribute("textContent"));
    await window.find('.sign-in-steps [data-state="running"]', "authorization");
    await window.find(".server-pane [role=status]", "sign-in");
    await window.click(".sign-in-prompt button", "Cancel");
    await window.find(".failure", "The sign-in was cancelled");
    assert.deepEqual(opened(), []);
    await assert.rejects(fetch(address.searchParams.get("redirect_uri")));
  });

  await t.test("a broken rule is shown at its step", async () => {
    await set({ metadata: { issuer: "someone else" } });
    await press("Sign in");
    await window.find(".failure", "RFC 8414 §3.3");
    await window.find('.sign-in-steps [data-state="failed"]', "authorization server metadata");
    await set({ metadata: null });
  });

  await t.test("a sign-in outlives a reload, and each step leads to its masked exchange", async () => {
    await press("Sign in");
    await window.find(".sign-in-prompt");
    await window.reload();
    await approve();
    await connected(window, "guarded");
    await window.find(".server-pane .facts", "dynamic registration");
    await window.find(".notice", "No OS keychain");
    await window.click(".notice button");
    await window.click(".server-pane .disclosure", "Steps · 6");
    await window.click(".sign-in-steps button", "/token");
    await window.find(".detail", "[masked:access_token]");
  });

  await t.test("a call that needs another scope waits for it, and the command line shares the token", async () => {
    await openItem(window, "write");
    await window.click(".detail .button.primary");
    await window.find(".sign-in-prompt code", "read write");
    await window.find(".result-body", "Waiting for you to sign in");
    await approve();
    await window.find(".result-body", "wrote it");
    assert.match((await merak("call", "write")).stdout, /wrote it/);
    await openItem(window, "leak");
    await run(window);
  });

  await t.test("signing out holds for the command line too", async () => {
    await showServer();
    await press("Sign out");
    await window.find(".sign-in-note", "Not signed in");
    await assert.rejects(merak("call", "read"), { code: 3 });
  });

  await t.test("the window sees `merak login`, which opens the browser, and `merak logout`", async () => {
    const before = opened().length;
    const login = merak("login");
    await fetch(await until("the browser to open", () => opened()[before]));
    await login;
    await window.find(".server-pane .facts", "dynamic registration");
    await merak("logout");
    await window.find(".sign-in-note", "Not signed in");
  });

  await t.test("client credentials are typed into the profile, and no file but the vault holds a secret", async () => {
    await press("Edit");
    await window.click(".dialog .disclosure", "OAuth");
    await choose(window, '[data-select="Sign in"]', "With client credentials");
    await window.type(labelled("Client ID"), "robot");
    await window.type(labelled("Client secret"), ROBOT.client_secret);
    await window.click(".dialog button", "Save and connect");
    await connected(window, "guarded");
    await window.find(".server-pane .facts", "pre-registered");
    const files = readdirSync(window.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const holders = files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes("sesame"));
    assert.deepEqual(
      holders.map(({ name }) => name),
      ["secrets.json"],
    );
  });
});
