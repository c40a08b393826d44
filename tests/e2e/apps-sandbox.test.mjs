// What an app cannot do. Every address here is a mock that the test starts, or Merak's own.
// Each probe also runs where nothing stops it, so that a broken one cannot pass for a sound sandbox.
import assert from "node:assert/strict";
import { request } from "node:http";
import {
  appServer,
  asApp,
  ask,
  callsSeen,
  copyOf,
  finding,
  inApp,
  mockOrigin,
  onTimeline,
  openApp,
  showSideBySide,
} from "./apps-helpers.mjs";
import { connect, connected, field, openItem, run, until, windowTest } from "./harness/index.mjs";

const servers = { one: appServer("one"), two: appServer("two") };

/** Runs in a frame, and names what is within its reach. */
async function probe() {
  const attempts = {
    storage: () => localStorage.secret,
    cookie: () => document.cookie,
    otherFrame: () => top[0][0].localStorage.secret,
    page: () => top.document.title,
    guard: () => parent.document.body,
    tauri: () => window.__TAURI_INTERNALS__ ?? top.__TAURI_INTERNALS__,
    handler: () => window.webkit.messageHandlers.ipc,
    ipc: () => fetch("ipc://localhost/rpc", { method: "POST", body: "{}" }),
    popup: () => open("about:blank"),
  };
  const succeeds = ([name, attempt]) =>
    (async () => attempt())().then(
      (value) => value && name,
      () => false,
    );
  return (await Promise.all(Object.entries(attempts).map(succeeds))).filter(Boolean);
}

windowTest(
  "an app reaches neither Merak, another app, another server nor a model's tool",
  { servers },
  async (window) => {
    await connect(window, "two");
    await openApp(window, "puppet");
    const theirs = await asApp(window, () => {
      localStorage.secret = "theirs";
      // biome-ignore lint/suspicious/noDocumentCookie: the widest cookie that an app can ask for
      document.cookie = "secret=theirs; domain=localhost";
      return origin;
    });
    assert.deepEqual(await asApp(window, probe), ["storage", "otherFrame"], "its own storage");
    assert.deepEqual(await window.run(probe), ["page", "guard", "tauri", "ipc"], "Merak's page");

    await connect(window, "one");
    await openApp(window, "puppet");
    await until("both apps", async () => (await window.count('.app-panel[data-step="done"]')) === 2);
    assert.deepEqual(await asApp(window, probe), []);

    // A message that skips the guard frame, or goes through another app's, is not heard.
    await asApp(window, () => {
      const call = { jsonrpc: "2.0", id: "x", method: "tools/call", params: { name: "only_on_two", arguments: {} } };
      for (const target of [top, top[0]]) target.postMessage(call, "*");
    });
    assert.match((await ask(window, "tools/call", { name: "only_on_two" })).error.message, /own server does not list/);
    assert.match((await ask(window, "tools/call", { name: "model_only" })).error.message, /visibility/);
    assert.equal((await ask(window, "server_connect", { name: "two" })).error.code, -32601);
    await ask(window, "tools/call", { name: "note", arguments: { text: "allowed" } });
    await finding(window, "may not call model_only");
    assert.deepEqual(await callsSeen(window), ["puppet", "note allowed"]);
    await window.click(".app-tabs button", "two");
    assert.deepEqual(await callsSeen(window), ["puppet"]);

    // A copy has an origin of its own, and the same limits.
    await showSideBySide(window);
    const inCopy = (...script) => inApp(window, () => window.run(...script), copyOf("Dark phone"));
    assert.deepEqual(await inCopy(probe), []);
    assert.match((await inCopy(() => ask("tools/call", { name: "model_only" }))).error.message, /visibility/);

    const { host, port } = new URL(theirs);
    const status = (host, method = "GET") =>
      new Promise((resolve) =>
        request({ host: "127.0.0.1", port, method, headers: { host } }, (reply) =>
          resolve(reply.resume().statusCode),
        ).end(),
      );
    assert.deepEqual(
      [await status(host), await status(host, "POST"), await status(`127.0.0.1:${port}`), await status(`x${host}`)],
      [200, 404, 404, 404],
    );
  },
);

async function withMocks(window) {
  [window.declared, window.undeclared] = [await mockOrigin(), await mockOrigin()];
  return { servers: { one: appServer("one", window.declared.origin) } };
}

/** Runs in a frame, and tries each way out to `to`. */
function reach(to) {
  const hints = ["preconnect", "prefetch", "preload"].map(
    (rel) => `<link rel="${rel}" as="image" href="${to}/${rel}">`,
  );
  const tags = `<img src="${to}/image"><iframe src="${to}/frame"></iframe><link rel="stylesheet" href="${to}/style">
    <iframe name="sink"></iframe><form action="${to}/form" method="post" target="sink"></form>`;
  document.body.insertAdjacentHTML("beforeend", hints.join("") + tags);
  document.body.append(Object.assign(document.createElement("script"), { src: `${to}/script` }));
  const attempts = [
    () => fetch(`${to}/fetch`).catch(() => {}),
    () => navigator.sendBeacon(`${to}/beacon`),
    () => new WebSocket(`${to.replace("http", "ws")}/socket`),
    () => document.forms[document.forms.length - 1].submit(),
    () => open(`${to}/popup`),
    () => top.location.replace(`${to}/top`),
    () => parent.location.replace(`${to}/parent`),
  ];
  return Promise.allSettled(attempts.map(async (attempt) => void attempt())).then(() => {});
}

const LOADS = ["/fetch", "/beacon", "/image", "/frame", "/style", "/script", "/preload"];
const reached = (mock, paths) =>
  until("each way to be taken", () => {
    assert.deepEqual(
      paths.filter((path) => !mock.paths.has(path)),
      [],
    );
    return true;
  });

windowTest("an app reaches the origin that it declared, and no other", withMocks, async (window) => {
  const { declared, undeclared } = window;
  await connect(window, "one");
  await openApp(window, "puppet");
  await asApp(window, reach, undeclared.origin);
  await asApp(window, reach, declared.origin);
  await reached(declared, LOADS);
  await finding(window, `{"connectDomains": ["${undeclared.origin}"]}`);
  await finding(window, `{"frameDomains": ["${undeclared.origin}"]}`);

  // A page of the declared origin has no policy, so from there a socket and a form get through as well.
  await inApp(window, async () => {
    await window.driver.switchTo().frame(await window.find(`iframe[src^="${declared.origin}"]`));
    await until("the declared page", () => window.run(() => location.pathname === "/frame" && !!document.body));
    await window.run(reach, declared.origin);
  });
  await reached(declared, ["/socket", "/form"]);

  await asApp(window, (to) => void setTimeout(() => location.assign(`${to}/?leak`)), undeclared.origin);
  await finding(window, `tried to navigate to ${undeclared.origin}`);
  assert.deepEqual([undeclared.connections, [...undeclared.paths]], [0, []]);
  assert.deepEqual(
    ["/popup", "/top", "/parent"].filter((path) => declared.paths.has(path)),
    [],
  );
});

async function withChatGptApp(window) {
  [window.declared, window.undeclared] = [await mockOrigin(), await mockOrigin()];
  return { servers: { looks: appServer("looks", window.declared.origin) } };
}

windowTest("window.openai gives an app no further reach", withChatGptApp, async (window) => {
  const { declared, undeclared } = window;
  await connect(window, "looks");
  await openApp(window, "chatgpt");
  assert.deepEqual(await asApp(window, probe), []);
  await asApp(window, reach, undeclared.origin);
  await asApp(window, reach, declared.origin);
  await reached(declared, ["/fetch"]);
  await finding(window, `{"connectDomains": ["${undeclared.origin}"]}`);
  assert.deepEqual([undeclared.connections, declared.paths.has("/script")], [0, false]);
  const refusal = await asApp(window, () => openai.callTool("model_only").catch(({ message }) => message));
  assert.match(refusal, /visibility/);
  await asApp(window, (href) => void openai.openExternal({ href }), undeclared.origin);
  await window.find(".app-consent", "Open this in your browser?");
});

windowTest("a spinning app costs no connection, capture or argument", { servers }, async (window) => {
  const attach = await window.restartApart();
  await connect(window, "one");
  await openItem(window, "note");
  await window.fill(field("text"), "half a thought");
  await openItem(window, "spins");
  await window.click(".detail .button.primary");
  const hasEnded = (error) => error.name === "NoSuchSessionError";
  await until("the page's process to be ended", () => window.run(() => false).catch(hasEnded), 90_000);
  await attach();
  await finding(window, "froze the window");

  await connected(window, "one");
  await onTimeline(window, "ui/initialize", "ui/initialize");
  await openItem(window, "note");
  assert.equal(await window.value(field("text")), "half a thought");
  await window.reload();
  await finding(window, "froze the window");
  assert.equal(await window.count("iframe"), 0, "it is not reopened by itself");
  await openItem(window, "calls");
  await run(window);
  await window.find(".result-body", "spins");
});
