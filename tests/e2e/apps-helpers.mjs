import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { fixture, openItem, TESTS, until } from "./harness/index.mjs";

export const SHOWN = '.app-panel[data-shown="true"]';
export const appServer = (...args) => fixture("apps/server.mjs", ...args);

export const officialApp = (name) => ({
  command: "node",
  args: [join(TESTS, "node_modules/@modelcontextprotocol", `server-${name}`, "dist/index.js"), "--stdio"],
});

/** Calls a tool of the selected server from its form, and waits until its app has reached `step`. */
export async function openApp(window, tool, step = "done") {
  await openItem(window, tool);
  await window.click(".detail .button.primary");
  await window.find(`${SHOWN}[aria-label="App ${tool}"][data-step="${step}"]`);
}

/** Does `steps` with the window's methods aimed at the inside of an app. */
export async function inApp(window, steps, panel = SHOWN) {
  const { driver } = window;
  await driver.switchTo().frame(await window.find(`${panel} iframe`));
  try {
    await driver.switchTo().frame(await window.find("iframe"));
    return await steps();
  } finally {
    await driver.switchTo().defaultContent();
  }
}

/** Runs a function as the shown app's own code. */
export const asApp = (window, script, ...args) => inApp(window, () => window.run(script, ...args));

export const copyOf = (name) => `${SHOWN} [data-copy="${name}"][data-step="done"]`;

export async function showSideBySide(window) {
  await window.click(`${SHOWN} .app-toolbar button`, "Side by side");
  for (const name of ["Light phone", "Dark desktop", "Dark phone"]) await window.find(copyOf(name));
}

export const ask = (window, method, params = {}) => asApp(window, (...request) => ask(...request), method, params);

/** Waits until the app has heard `method` with params that include `text`, and returns them. */
export function heard(window, method, text = "") {
  return until(`the app to hear ${method} ${text}`, async () => {
    const all = await asApp(window, () => heard);
    const found = all.find((one) => one.method.endsWith(method) && JSON.stringify(one.params ?? {}).includes(text));
    return found && (found.params ?? {});
  });
}

/** Does something that loads the shown app anew, and waits until the new one has reached `step`. */
export async function reloading(window, action, step = "done") {
  await window.run((shown) => document.querySelector(`${shown} iframe`).classList.add("earlier"), SHOWN);
  await action();
  await window.find(`${SHOWN}[data-step="${step}"] iframe:not(.earlier)`);
}

export const finding = (window, text) => window.find(`${SHOWN} .finding`, text);

/** What the shown app's server says it was called with. */
export async function callsSeen(window) {
  const { result } = await ask(window, "tools/call", { name: "calls" });
  return result.content.map(({ text }) => text);
}

export async function onTimeline(window, filter, text) {
  await window.fill('[aria-label="Filter"]', filter);
  return window.find(".timeline-row", text);
}

/** A loopback server that notes who comes. It does not keep the test's process alive. */
export async function mockOrigin() {
  const mock = { connections: 0, paths: new Set() };
  const server = createServer(({ url }, response) => {
    mock.paths.add(url);
    response
      .writeHead(200, { "access-control-allow-origin": "*", "content-type": "text/html", connection: "close" })
      .end();
  });
  server.on("connection", () => mock.connections++);
  await once(server.unref().listen(0, "127.0.0.1"), "listening");
  return Object.assign(mock, { origin: `http://127.0.0.1:${server.address().port}` });
}
