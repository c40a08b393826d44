// What an app cannot do. Every address here is a mock that the test starts, or Merak's own.
import assert from "node:assert/strict";
import { request } from "node:http";
import { appServer, asApp, ask, callsSeen, finding, mockOrigin, onTimeline, openApp } from "./apps-helpers.mjs";
import { connect, connected, field, openItem, run, until, windowTest } from "./harness/index.mjs";

const servers = { one: appServer("one"), two: appServer("two") };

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

    await connect(window, "one");
    await openApp(window, "puppet");
    await until("both apps", async () => (await window.count('.app-panel[data-step="done"]')) === 2);
    const reached = await asApp(window, async () => {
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
    });
    assert.deepEqual(reached, []);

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

windowTest("an app reaches the origin that it declared, and no other", withMocks, async (window) => {
  const { declared, undeclared } = window;
  await connect(window, "one");
  await openApp(window, "puppet");
  const reach = (to) => {
    fetch(`${to}/fetch`).catch(() => {});
    navigator.sendBeacon(`${to}/beacon`);
    const tags = `<img src="${to}/image"><iframe src="${to}/frame"></iframe><link rel="stylesheet" href="${to}/style">`;
    document.body.insertAdjacentHTML("beforeend", tags);
    document.body.append(Object.assign(document.createElement("script"), { src: `${to}/script` }));
  };
  await asApp(window, reach, undeclared.origin);
  await asApp(
    window,
    (to) => {
      const hints = ["preconnect", "prefetch", "preload"].map((rel) => `<link rel="${rel}" as="image" href="${to}">`);
      document.body.insertAdjacentHTML("beforeend", `${hints.join("")}<form action="${to}/form"></form>`);
      const attempts = [
        () => new WebSocket(to.replace("http", "ws")),
        () => document.forms[0].submit(),
        () => open(to),
        () => top.location.replace(to),
        () => parent.location.replace(to),
      ];
      return Promise.allSettled(attempts.map(async (attempt) => void attempt())).then(() => {});
    },
    undeclared.origin,
  );
  await asApp(window, reach, declared.origin);
  await until("the declared origin to be reached", () => declared.paths.size === 6);
  await finding(window, `{"connectDomains": ["${undeclared.origin}"]}`);
  await finding(window, `{"frameDomains": ["${undeclared.origin}"]}`);

  await asApp(window, (to) => void setTimeout(() => location.assign(`${to}/?leak`)), undeclared.origin);
  await finding(window, `tried to navigate to ${undeclared.origin}`);
  assert.deepEqual([undeclared.connections, [...undeclared.paths]], [0, []]);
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
