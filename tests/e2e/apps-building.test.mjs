// What helps to build an app: true emulation, side by side, other states, the console, and how an app looks.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import {
  appServer,
  asApp,
  ask,
  callsSeen,
  copyOf,
  finding,
  heard,
  inApp,
  openApp,
  reloading,
  SHOWN,
  showSideBySide,
} from "./apps-helpers.mjs";
import {
  choose,
  chromiumTest,
  connect,
  field,
  Key,
  labelled,
  openItem,
  openTab,
  rpc,
  until,
  windowTest,
} from "./harness/index.mjs";

const servers = { looks: appServer("looks") };
const rules = (window) => window.texts(`${SHOWN} .finding code`);
const openSheet = (window, name) => window.click(`${SHOWN} .app-status button`, name);

async function inHostSettings(window, steps) {
  await window.click(`${SHOWN} .app-toolbar button`, "Host");
  await steps();
  await window.press(Key.ESCAPE);
  await window.gone(".app-host");
}

/** Runs in an app: the theme as each way of asking for it gives it. */
function themesSeen() {
  const shadow = document.body.appendChild(document.createElement("div")).attachShadow({ mode: "closed" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(
    `p { color: light-dark(#000, #fff) } @media not all and (prefers-color-scheme: light) { p { order: 1 } }`,
  );
  shadow.adoptedStyleSheets = [sheet];
  const { color, order } = getComputedStyle(shadow.appendChild(document.createElement("p")));
  return [
    JSON.parse(getComputedStyle(document.querySelector("#scheme"), "::after").content),
    matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light",
    color === "rgb(255, 255, 255)" ? "dark" : "light",
    order === "1" ? "dark" : "light",
  ];
}

/** Runs anywhere. The dates are on both sides of a change of the clocks, in it, and far from it. */
function datesSeen() {
  const summer = new Date("2026-07-01T12:00:00Z");
  const moved = new Date(summer);
  moved.setMonth(0, 31);
  const made = [
    new Date(2026, 2, 8, 2, 30),
    new Date(2026, 10, 1, 1, 30),
    new Date("2026-03-04T05:06"),
    new Date("2026-03-04"),
  ];
  return [
    [summer.getHours(), summer.getDay(), summer.getTimezoneOffset(), moved.getTimezoneOffset(), summer instanceof Date],
    [moved, ...made, new Date("March 4, 2026 05:06"), new Date(String(summer))].map((date) => date.toISOString()),
    String(summer).slice(0, 33),
  ];
}

async function emulates(window) {
  await connect(window, "looks");
  await openApp(window, "sound");
  await asApp(window, () => {
    window.changes = [];
    matchMedia("(prefers-color-scheme: dark)").onchange = ({ matches }) => changes.push(matches);
  });
  for (const theme of ["Dark", "Light", "Dark"]) {
    await choose(window, '[data-select="Host theme"]', theme);
    const wanted = theme.toLowerCase();
    await until(`the ${wanted} theme`, async () => (await asApp(window, themesSeen)).every((seen) => seen === wanted));
  }
  assert.deepEqual((await asApp(window, () => changes)).slice(-2), [false, true]);

  await openSheet(window, "Sandbox");
  await window.find(`${SHOWN} .app-caption`, "736 px, shown at");
  assert.equal(await asApp(window, () => innerWidth), 736);
  await openSheet(window, "Sandbox");

  await inHostSettings(window, async () => {
    await window.fill(labelled("Locale"), "de-DE");
    await window.fill(labelled("Time zone"), "America/New_York");
  });
  await heard(window, "host-context-changed", "America/New_York");
  const formats = () => [
    navigator.language,
    (1234.5).toLocaleString(),
    new Intl.DateTimeFormat([], { timeStyle: "short" }).format(0),
  ];
  assert.deepEqual(await asApp(window, formats), ["de-DE", "1.234,5", "19:00"]);
  // Node's own Date is the judge.
  const env = { ...process.env, TZ: "America/New_York" };
  const judged = execFileSync(process.execPath, ["--print", `JSON.stringify((${datesSeen})())`], { env });
  assert.deepEqual(await asApp(window, datesSeen), JSON.parse(judged));

  await inHostSettings(window, () =>
    reloading(window, async () => {
      await window.click('[data-select="Named host"]');
      await window.click(".menu-item", "Claude");
    }),
  );
  const { hostCapabilities, hostContext } = await asApp(window, () => host);
  assert.deepEqual(hostContext.containerDimensions, { width: 720, maxHeight: 5000 });
  assert.deepEqual(
    [hostContext.availableDisplayModes, "viewState" in hostCapabilities],
    [["inline", "fullscreen"], false],
  );
  assert.equal(hostContext.styles.variables["--color-background-primary"], "#30302e");
  assert.deepEqual(await asApp(window, formats), ["de-DE", "1.234,5", "19:00"], "from its first line");
}

windowTest("size, theme, locale, time zone and a named host are true inside the app", { servers }, emulates);
chromiumTest("they are true in Chromium too", { servers }, emulates);

windowTest(
  "side by side, an app's requests reach the server once, and each look is judged",
  { servers },
  async (window) => {
    await connect(window, "looks");
    await openApp(window, "eager");
    await showSideBySide(window);
    const inCopy = (name, ...script) => inApp(window, () => window.run(...script), copyOf(name));
    const answers = async (name) =>
      (await inCopy(name, () => answers)).map(({ error }) => error?.message.slice(0, 27) ?? "ok");
    assert.deepEqual(await answers("Dark desktop"), ["ok", "ok", "ok"]);
    assert.deepEqual(await answers("Dark phone"), ["ok", "ok", "This is a side-by-side copy"]);
    const look = () => [
      innerWidth,
      matchMedia("(prefers-color-scheme: dark)").matches,
      matchMedia("(pointer: coarse)").matches,
    ];
    assert.deepEqual(await asApp(window, look), [736, false, false]);
    assert.deepEqual(await inCopy("Dark phone", look), [360, true, true]);

    await inApp(window, () => window.click("button"), copyOf("Light phone"));
    await until("the user's click", async () => (await callsSeen(window)).includes("note clicked"));
    const once = ["eager", "note at 736", "note clicked", "note hello", "note hello"];
    assert.deepEqual((await callsSeen(window)).sort(), once);

    await openApp(window, "board");
    await showSideBySide(window);
    await finding(window, "At 360 px the app is cut off: p#done");
    await finding(window, "In the dark theme, most of the app's background is #ffffff");
    await window.click(`${SHOWN} .app-toolbar button`, "Side by side");
    await window.gone(`${SHOWN} [data-copy]`);
    assert.deepEqual((await rules(window)).sort(), ["app-overflow", "app-theme-ignored"]);
  },
);

/** The shown app's call of a tool that may write becomes a question, and fails when that is declined. */
async function writeIsDeclined(window) {
  await asApp(window, () => {
    window.written = ask("tools/call", { name: "note", arguments: { text: "unasked" } });
  });
  await window.find(".app-consent", 'note {"text":"unasked"}');
  await window.click(".app-consent button", "Decline");
  assert.match((await asApp(window, () => written)).error.message, /has not allowed/);
}

windowTest("an app does not write again when the window's page is reloaded", { servers }, async (window) => {
  await connect(window, "looks");
  await openApp(window, "eager");
  await asApp(window, () => answers.then(() => true));
  const before = await callsSeen(window);
  await window.reload();
  await window.find(".app-consent", 'note {"text":"hello"}');
  await inApp(window, () => window.click("button"));
  await until("the user's click", async () => (await callsSeen(window)).includes("note clicked"));
  assert.deepEqual(await callsSeen(window), [...before, "note clicked"]);
});

windowTest("an app is fed other states, and has a console", { servers }, async (window) => {
  await connect(window, "looks");
  await openApp(window, "sound");
  await openSheet(window, "State");
  await reloading(window, () => window.click(".app-states button", "Error"));
  await heard(window, "tool-result", '"isError":true');
  await reloading(window, () => window.click(".app-states button", "Loading"), "result");
  await heard(window, "tool-input");

  await window.fill(labelled("Result for the app"), "7");
  await window.click(".app-sheet button", "Feed it");
  await window.find(".app-sheet .failure", "not a JSON object");
  await window.fill(labelled("Result for the app"), '{"content":[],"structuredContent":{"made":"up"}}');
  await reloading(window, () => window.click(".app-sheet button", "Feed it"));
  await heard(window, "tool-result", '"made":"up"');
  await writeIsDeclined(window);
  await reloading(window, () => window.click(".app-states button", "Real"));
  await heard(window, "tool-result", "looks ran sound");
  assert.deepEqual(
    (await callsSeen(window)).filter((call) => call !== "note goodbye"),
    ["sound"],
  );

  await openSheet(window, "Console");
  await window.find(".app-console", "has logged nothing");
  await asApp(window, () => ["<b>", "<b>"].forEach((text) => void console.warn(text, { n: 1 })));
  await window.find(".app-console .tone-warning", '<b> {"n":1}× 2');

  assert.equal(await asApp(window, () => confirm("Delete it?")), false);
  await window.find(".app-console .tone-warning", "called confirm()");

  // Keys reach the window from inside an app, and a hidden app is left alone.
  await inApp(window, () => window.click("#scheme"));
  await window.press("p", Key.CONTROL);
  await window.type(".palette input", "Reload the app");
  await window.find(".palette-entry", "Reload the app");
  await window.press(Key.ESCAPE);
  await window.gone(".palette");
  await openTab(window, "Catalog");
  // With Caps Lock, a key is a capital although Shift is not held.
  await window.run(() => dispatchEvent(new KeyboardEvent("keydown", { key: "K", ctrlKey: true })));
  await window.find('[aria-label="Search items"]:focus');
  await window.press("p", Key.CONTROL);
  await window.type(".palette input", "Reload the app");
  await window.gone(".palette-entry", "Reload the app");
});

function withAppFile(window) {
  mkdirSync(join(window.folder, "project/dist"), { recursive: true });
  writeFileSync(join(window.folder, "project/.gitignore"), "dist\n");
  window.save = (html) => writeFileSync(join(window.folder, "project/dist/app.html"), html);
  window.save("Draft<script>missing()</script>");
  const looks = { ...appServer("looks"), cwd: join(window.folder, "project"), env: { APP_FILE: "dist/app.html" } };
  return { servers: { looks } };
}

windowTest("saving an app's file reloads it, and a mended app loses its findings", withAppFile, async (window) => {
  await connect(window, "looks");
  await openItem(window, "from_file");
  await window.fill(field("text"), "kept");
  await openApp(window, "from_file");
  await finding(window, "ReferenceError");
  // The findings go at once, while the earlier frame stays until it has torn down.
  await reloading(window, async () => {
    await openTab(window, "Findings");
    await window.find(".findings-view", "app-exception");
    window.save("Mended");
    await window.gone(".findings-view", "ReferenceError");
    await openTab(window, "Apps");
  });
  assert.match(await asApp(window, () => document.body.textContent), /Mended/);
  await heard(window, "tool-input", "kept");
  await writeIsDeclined(window);
  await inApp(window, () => window.click("body"));
  assert.deepEqual(await until("the click to count", () => callsSeen(window)), ["from_file kept", "note goodbye"]);
});

function withRepeatedApp(window) {
  const { looks } = withAppFile(window).servers;
  window.save("Fine");
  // A change to the script that the server runs is a person's, however soon after a call it comes.
  const entry = join(looks.cwd, "server.mjs");
  writeFileSync(entry, `import ${JSON.stringify(pathToFileURL(looks.args[0]))};\n`);
  return {
    servers: {
      looks: { ...looks, args: looks.args.with(0, entry), watchFolder: looks.cwd, repeatOnSave: ["from_file"] },
    },
  };
}

windowTest("the app of a call that a save repeats writes nothing", withRepeatedApp, async (window) => {
  await connect(window, "looks");
  await openApp(window, "from_file");
  const save = () => appendFileSync(join(window.folder, "project/server.mjs"), "// edited");
  await reloading(window, save);
  await writeIsDeclined(window);
  await reloading(window, () => window.click(`${SHOWN} [aria-label^="Reload the app"]`));
  await writeIsDeclined(window);
});

windowTest("a save keeps an app's made-up state, and leaves the view alone", withRepeatedApp, async (window) => {
  await connect(window, "looks");
  await openApp(window, "from_file");
  await openSheet(window, "State");
  await window.fill(labelled("Result for the app"), '{"content":[],"structuredContent":{"made":"up"}}');
  await reloading(window, () => window.click(".app-sheet button", "Feed it"));
  await openTab(window, "Findings");
  const [before] = await rpc(window, "apps", {});
  appendFileSync(join(window.folder, "project/server.mjs"), "// edited");
  await until("the repeat", async () => (await rpc(window, "apps", {}))[0].call > before.call);
  await window.find(".restart-note");
  await window.find('.apps[data-shown="false"]');
  await openTab(window, "Apps");
  await window.find(".app-sheet", '"made":"up"');
  assert.equal((await rpc(window, "apps", {}))[0].fed, "Edited");
});

windowTest(
  "ChatGPT's kind of app runs, one app floats at a time, and defaults are sent",
  { servers },
  async (window) => {
    await connect(window, "looks");
    await openItem(window, "chatgpt");
    await window.fill(field("text"), "two");
    await openApp(window, "chatgpt");
    await finding(window, "_meta.ui.resourceUri");
    await inApp(window, () => window.find("h1", "Tea for two"));
    const called = await asApp(window, () => openai.callTool("note", { text: "hi" }));
    assert.equal(called.content[0].text, "looks ran note");
    await asApp(window, () => openai.setWidgetState({ cup: 2 }));
    await asApp(window, () => openai.sendFollowUpMessage({ prompt: "More tea" }));
    await window.find(".app-bubble", "More tea");
    await reloading(window, () => window.click(`${SHOWN} [aria-label^="Reload the app"]`));
    assert.deepEqual(await asApp(window, () => openai.widgetState), { cup: 2 });
    assert.deepEqual(await asApp(window, () => openai.requestDisplayMode({ mode: "pip" })), { mode: "pip" });
    await window.find('[aria-label="App chatgpt"] [data-mode="pip"]');

    await window.click(".app-tabs button", "All apps");
    await window.run((card) => card.querySelector("button").focus(), await window.find(".app-gallery li", "defaults"));
    await window.press(Key.ENTER);
    await window.find(`${SHOWN}[aria-label="App defaults"][data-step="done"]`);
    await heard(window, "tool-input", '"text":"usual"');
    await ask(window, "ui/request-display-mode", { mode: "pip" });
    await window.find('[aria-label="App chatgpt"] [data-mode="inline"]');
    assert.equal(await window.count('[data-mode="pip"]'), 1);
  },
);
