// What the host does for an app, and what it says about a broken one.
import assert from "node:assert/strict";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  appServer,
  asApp,
  ask,
  callsSeen,
  finding,
  heard,
  inApp,
  mockOrigin,
  onTimeline,
  openApp,
  reloading,
  SHOWN,
} from "./apps-helpers.mjs";
import { choose, connect, field, Key, labelled, openItem, until, windowTest } from "./harness/index.mjs";

const servers = { one: appServer("one") };
const frameHeight = (window) => window.run((shown) => document.querySelector(`${shown} iframe`).clientHeight, SHOWN);
const setMode = (window, mode) => window.click(`${SHOWN} .app-toolbar .segment`, mode);

async function switchHost(window, option) {
  await window.click(`${SHOWN} .app-toolbar button`, "Host");
  await reloading(window, () => window.click(".app-host label", option));
  await window.press(Key.ESCAPE);
  await window.gone(".app-host");
  // Left over the app, the pointer would keep a warning from opening the diagnosis.
  await window.driver.actions().move({ x: 1, y: 1, duration: 0 }).perform();
}

windowTest("an app gets its input, result, context and teardown in order", { servers }, async (window) => {
  await connect(window, "one");
  await openItem(window, "puppet");
  await window.fill(field("text"), "a long enough text");
  await openApp(window, "puppet");
  const notices = async () =>
    (await asApp(window, () => heard)).filter(({ method }) => method.startsWith("ui/notifications/tool"));
  await heard(window, "tool-result", "one ran puppet");
  await asApp(window, () => post({ method: "ui/notifications/initialized" }));
  await ask(window, "ping");
  const [input, ...rest] = await notices();
  assert.deepEqual([input.params, rest.length], [{ arguments: { text: "a long enough text" } }, 1]);

  assert.equal((await ask(window, "resources/read", { uri: "file:///menu.txt" })).result.contents[0].text, "Espresso");
  assert.equal((await ask(window, "resources/list")).result.resources.length, 1);
  assert.equal((await ask(window, "resources/read", { uri: "file:///no" })).error.message, "Resource not found");
  await ask(window, "tools/call", { name: "add_tool" });
  await heard(window, "tools/list_changed");

  await window.click(".app-status button", "Tools");
  await window.fill(labelled("Arguments of shout"), '{"text":"hi"}');
  await window.click(".app-sheet button", "Call");
  await window.find(".app-sheet .well", "HI");

  for (const text of ["first", "two words"])
    await ask(window, "ui/update-model-context", { content: [{ type: "text", text }] });
  await ask(window, "ui/message", { role: "user", content: [{ type: "text", text: "<b>" }] });
  await window.click(".app-status button", "Model");
  await window.find(".app-model-text", "<b>");
  assert.deepEqual(await window.texts(".app-model-text"), ["two words2 tok", "<b>2 tok"]);

  // The key works from inside the app, which tears down first and then finds its storage and its state again.
  await ask(window, "ui/set-view-state", { state: { page: 3 } });
  await inApp(window, () => window.click("button"));
  await reloading(window, () => window.press("r", Key.CONTROL));
  assert.deepEqual(await asApp(window, () => [localStorage.starts, host.hostContext.viewState]), ["2", { page: 3 }]);
  assert.deepEqual(await callsSeen(window), ["puppet a long enough text", "add_tool", "note goodbye"]);

  await switchHost(window, "Stream the input");
  await heard(window, "tool-result");
  const streamed = await notices();
  assert.match(streamed.map(({ method }) => method.slice(22)).join(" "), /^(input-partial )+input result$/);
  assert.ok(streamed.some(({ params }) => /^a lo[a-z ]{0,11}$/.test(params.arguments?.text)));

  await asApp(window, () => post({ method: "ui/notifications/request-teardown" }));
  await window.gone(".app-panel");

  await openApp(window, "slow", "result");
  assert.equal((await ask(window, "ui/request-display-mode", { mode: "fullscreen" })).result.mode, "inline");
  await window.click(".detail button", "Cancel");
  await heard(window, "tool-cancelled");
  await inApp(window, () => window.find("body", "Café"));

  await choose(window, labelled("Actions for one"), "Remove…");
  await window.click("footer button", "Remove");
  await window.gone(".app-panel");
});

/** A browser that only writes down what it was asked to open, and a downloads folder. */
function withFakeDesktop({ folder }) {
  mkdirSync(join(folder, "config"));
  writeFileSync(join(folder, "config/user-dirs.dirs"), `XDG_DOWNLOAD_DIR="${folder}/downloads"\n`);
  writeFileSync(join(folder, "xdg-open"), `#!/bin/sh\necho "$1" >> "${folder}/opened"\n`);
  chmodSync(join(folder, "xdg-open"), 0o755);
  return { servers, env: { PATH: `${folder}:${process.env.PATH}` } };
}

windowTest("a late fault leaves the buttons of a question where they are", { servers }, async (window) => {
  await connect(window, "one");
  await openApp(window, "puppet");
  const fail = (message) =>
    asApp(
      window,
      (message) =>
        void setTimeout(() => {
          throw new Error(message);
        }),
      message,
    );
  await asApp(window, () => void ask("ui/open-link", { url: "https://late.test/" }));
  await window.find(".app-consent");
  await fail("while asking");
  await window.find(`${SHOWN} .app-status button`, "Diagnosis 1");
  assert.equal(await window.count(".app-sheet"), 0);
  await window.click(".app-consent button", "Decline");
  await window.gone(".app-consent");
  await fail("afterwards");
  await finding(window, "afterwards");
});

windowTest("an app cannot put the button that agrees under the pointer", { servers }, async (window) => {
  await connect(window, "one");
  await openApp(window, "puppet");
  const resize = (height) =>
    asApp(window, (height) => post({ method: "ui/notifications/size-changed", params: { height } }), height);
  await resize(200);
  await until("the first height", async () => (await frameHeight(window)) === 200);
  await window.run(() => {
    const note = () => (globalThis.atFirst ??= document.querySelector(".app-consent .primary")?.disabled);
    new MutationObserver(note).observe(document.body, { childList: true, subtree: true });
  });
  await asApp(window, () => void ask("ui/open-link", { url: "https://moving.test/" }));
  await window.find(".app-consent .primary:enabled");
  assert.equal(await window.run(() => globalThis.atFirst), true);

  await resize(120);
  assert.equal((await ask(window, "ui/request-display-mode", { mode: "fullscreen" })).result.mode, "inline");
  assert.equal(await frameHeight(window), 200);
  await window.click(".app-consent button", "Decline");
  await until("the height that was held back", async () => (await frameHeight(window)) === 120);
  assert.equal((await ask(window, "ui/request-display-mode", { mode: "fullscreen" })).result.mode, "fullscreen");
});

windowTest("a warning opens no sheet over an app that is in use", { servers }, async (window) => {
  await connect(window, "one");
  await openApp(window, "puppet");
  await asApp(window, () => addEventListener("click", () => parent.postMessage("no JSON-RPC", "*")));
  await window.click(`${SHOWN} iframe`);
  await window.find(`${SHOWN} .app-status button`, "Diagnosis 1");
  assert.equal(await window.count(".app-sheet"), 0);
});

windowTest("the host is emulated, and links and downloads wait for consent", withFakeDesktop, async (window) => {
  await connect(window, "one");
  await openApp(window, "puppet");
  const answering = async (button, method, params) => {
    await asApp(window, (...request) => void Object.assign(window, { answer: ask(...request) }), method, params);
    await window.click(".app-consent button", button);
    return (await asApp(window, () => answer)).result;
  };
  const opened = join(window.folder, "opened");
  assert.deepEqual((await ask(window, "ui/open-link", { url: "file:///etc" })).result, { isError: true });
  assert.deepEqual(await answering("Decline", "ui/open-link", { url: "https://no.test/" }), { isError: true });
  assert.deepEqual(await answering("Open link", "ui/open-link", { url: "https://yes.test/" }), {});
  assert.equal(await until("the browser", () => readFileSync(opened, "utf8")), "https://yes.test/\n");

  const downloads = join(window.folder, "downloads");
  const contents = [
    { type: "resource", resource: { uri: "file:///../../.menu.txt", text: "Latte" } },
    { type: "resource_link", uri: "file:///menu.txt", name: "menu" },
  ];
  await answering("Decline", "ui/download-file", { contents });
  assert.ok(!existsSync(downloads));
  await answering("Save", "ui/download-file", { contents });
  const saved = readdirSync(downloads).map((name) => [name, readFileSync(join(downloads, name), "utf8")]);
  assert.deepEqual(Object.fromEntries(saved), { "menu.txt": "Latte", "menu (2).txt": "Espresso" });

  await choose(window, '[data-select="Host theme"]', "Light");
  await heard(window, "host-context-changed", '"theme":"light"');
  await choose(window, '[data-select="Host size"]', "Phone");
  await heard(window, "host-context-changed", '"width":360');
  await heard(window, "host-context-changed", '"platform":"mobile"');
  await window.click(`${SHOWN} .app-toolbar button`, "Host");
  await window.fill(labelled("Locale"), "de_DE");
  await window.fill(labelled("Time zone"), "Asia/Tokyo");
  await window.press(Key.ESCAPE);
  await heard(window, "host-context-changed", '"locale":"de-DE"');
  await heard(window, "host-context-changed", '"timeZone":"Asia/Tokyo"');

  await asApp(window, () => post({ method: "ui/notifications/size-changed", params: { height: 123 } }));
  await until("the height", async () => (await frameHeight(window)) === 123);
  assert.equal((await ask(window, "ui/request-display-mode", { mode: "fullscreen" })).result.mode, "fullscreen");
  await heard(window, "host-context-changed", '"displayMode":"fullscreen"');
  await asApp(window, () => post({ method: "ui/notifications/size-changed", params: { height: innerHeight } }));
  await setMode(window, "pip");
  await heard(window, "host-context-changed", '"displayMode":"pip"');
  await setMode(window, "inline");
  await until("the height from before", async () => (await frameHeight(window)) === 123);

  await switchHost(window, "serverTools");
  assert.equal(await asApp(window, () => "serverTools" in host.hostCapabilities), false);
  assert.equal((await ask(window, "tools/call", { name: "note" })).error.code, -32601);
  await finding(window, "sent tools/call, which this host does not offer");
});

const [{ origin: DECLARED }, { origin: UNDECLARED }] = [await mockOrigin(), await mockOrigin()];
const broken = { servers: { one: appServer("one", DECLARED, UNDECLARED) } };

windowTest("a blank or broken app gets a diagnosis", broken, async (window) => {
  await connect(window, "one");
  await openApp(window, "missing", "resource");
  await finding(window, "ui://fixture/missing could not be read");
  await openApp(window, "wrong_type", "resource");
  await finding(window, "has the MIME type text/html,");
  assert.equal(await window.count("iframe"), 0);

  await openApp(window, "static", "initialize");
  await openApp(window, "half_handshake", "initialized");
  await openApp(window, "blank");
  await openApp(window, "unbundled", "initialize");
  await finding(window, "asks for /assets/main.js");
  await openApp(window, "throws", "initialize");
  await finding(window, "ReferenceError");
  await onTimeline(window, "app/console", 'about to {"fail":1}');
  await onTimeline(window, "app/exception", "missing");

  await openApp(window, "blocked");
  await finding(window, `{"csp": {"resourceDomains": ["${UNDECLARED}"]}}`);
  await finding(window, "The app stopped at eval");
  await onTimeline(window, "app/violation", "script-src eval");
  await onTimeline(window, "app/violation", UNDECLARED);

  await openApp(window, "offline");
  await finding(window, `${DECLARED}/gone.png did not load`);

  await openApp(window, "grows");
  await finding(window, "app-resize-loop");
  assert.equal(await frameHeight(window), 720);

  for (const [tool, text] of [
    ["static", "completed no ui/initialize"],
    ["half_handshake", "sent no ui/notifications/initialized"],
  ]) {
    await window.click(".app-tabs button", tool);
    await finding(window, text);
    assert.deepEqual(await asApp(window, () => heard), [], "nothing is sent before the handshake is whole");
  }
  await window.click(".app-tabs button", "blank");
  await finding(window, "shows no text");
  await asApp(window, () => document.body.append("Late"));
  await window.gone(`${SHOWN} .finding`, "shows no text");
});

windowTest(
  "careless declarations and messages are named",
  { servers: { careless: appServer("careless") } },
  async (window) => {
    await connect(window, "careless");
    await openApp(window, "puppet");
    await window.click(`${SHOWN} .app-status button`, "Diagnosis");
    assert.equal(await window.count(`${SHOWN} .finding`), 0);
    await asApp(window, () => parent.postMessage("hello", "*"));
    await finding(window, "app-not-json-rpc");
    await ask(window, "ui/open-link", { url: 7 });
    await finding(window, "app-bad-request");

    for (const [tool, step, ...rules] of [
      ["remote", "resource", "app-resource-uri"],
      ["empty", "resource", "app-resource-empty"],
      ["misplaced", "done", "app-meta-misplaced"],
      ["greedy", "done", "app-csp-declaration", "app-permission"],
      ["hasty", "done", "app-too-early"],
    ]) {
      await openApp(window, tool, step);
      for (const rule of rules) await finding(window, rule);
    }
  },
);
