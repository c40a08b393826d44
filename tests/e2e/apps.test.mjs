// Real apps: the bundled coffee card and the official examples.
import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { asApp, inApp, officialApp, onTimeline, openApp, SHOWN } from "./apps-helpers.mjs";
import {
  BINARIES,
  chromiumTest,
  connect,
  labelled,
  openTab,
  savedProfiles,
  target,
  until,
  windowTest,
} from "./harness/index.mjs";

windowTest("one click opens the coffee card, and its server keeps five stars", {}, async (window) => {
  await window.click(".welcome button", "Try the coffee app");
  await window.find('.app-panel[data-step="done"]');
  await window.find(".sky canvas");
  await window.click(labelled("Put the app back"));
  await inApp(window, async () => {
    await window.find("h1", "The Little Dipper");
    await window.click('[value="Matcha"]');
    await window.run(() => {
      window.played = new Set();
      addEventListener("animationstart", (event) => played.add(event.animationName));
    });
    await window.click(labelled("5 of 5 stars"));
    await window.find("#remark", "Out of this world");
    await until("stars to fall", () => window.run(() => played.has("fall")));
  });
  await onTimeline(window, "rate_place", '"stars":5');
  await until("the app's request and the server call", async () => (await window.count(".timeline-row")) >= 2);
  await window.click(".app-status button", "Model");
  await window.find(".app-model-text", "The Little Dipper: 5 stars, favourite drink Matcha.");

  // The saved profile names no path, so it outlives a move of the executable.
  assert.deepEqual(savedProfiles(window), { coffee: { command: "merak", args: ["serve", "coffee"] } });
  await window.restart(["--call", "get_coffee_place_card", "--server", "coffee"]);
  await window.find(`${SHOWN}[data-step="done"]`);
  await inApp(window, () => window.find('form:has([value="5"]:checked):has([value="Matcha"]:checked)'));
});

const CARD = ["--call", "get_coffee_place_card"];
const recording = ({ folder }) => ({
  args: [...CARD, "--capture", join(folder, "visit.merak"), "--", "merak", "serve", "coffee"],
});

windowTest("a recorded app runs from its capture, with its server gone", recording, async (window) => {
  const rate = async (stars, remark) => {
    await window.find(`${SHOWN}[data-step="done"]`);
    await inApp(window, async () => {
      await window.click(labelled(`${stars} of 5 stars`));
      await window.find("#remark", remark);
    });
  };
  await rate(5, "Out of this world");
  await onTimeline(window, "ui/update-model-context", "5 stars");
  const ratings = join(window.home, "coffee.json");
  rmSync(ratings);

  await window.restart([...CARD, "--", join(BINARIES, "merak"), "replay", join(window.folder, "visit.merak")]);
  await rate(5, "Out of this world");
  await rate(2, "The recording has no answer to tools/call rate_place");
  assert.ok(!existsSync(ratings), "the real server would have kept the rating");
});

for (const [engine, test] of Object.entries({ WebKit: windowTest, Chromium: chromiumTest })) {
  const servers = { vue: officialApp("basic-vue") };
  test(`an app that keeps its bridge in a Vue ref calls its server in ${engine}`, { servers }, async (window) => {
    await connect(window, "vue");
    await openApp(window, "get-time");
    await inApp(window, async () => {
      const time = async () => (await window.texts("code"))[0];
      const first = await until("the time", async () => /^\d{4}-/.test(await time()) && time());
      await window.click("button", "Get Server Time");
      await until("a later time", async () => /^\d{4}-/.test(await time()) && (await time()) !== first);
      const readParent = () => {
        try {
          return String(parent.document);
        } catch (error) {
          return error.name;
        }
      };
      assert.equal(await window.run(readParent), "SecurityError");
    });
    await window.click(".app-status button", "Console");
    await window.find(".app-console .tone-warning", "shallowRef");
  });
}

windowTest(
  "the official examples run side by side",
  {
    args: ["--call", "get-time", ...target(officialApp("basic-vanillajs"))],
    servers: { budget: officialApp("budget-allocator"), monitor: officialApp("system-monitor") },
  },
  async (window) => {
    await window.find(`${SHOWN}[data-step="done"]`);
    const time = async () => (await window.texts("#server-time"))[0];
    const later = await inApp(window, async () => {
      const first = await until("the time", async () => /^\d{4}-/.test(await time()) && time());
      await window.click("#get-time-btn");
      await until("a later time", async () => (await time()) > first);
      await window.click("#send-message-btn");
      return time();
    });
    await window.find(".app-bubble", "This is message text");

    await connect(window, "budget");
    await openApp(window, "get-budget-data");
    await inApp(window, async () => {
      await window.find("#status-bar", "Allocated");
      const [before] = await window.texts("#status-bar");
      await window.click("input[type=range]");
      await until("another total", async () => (await window.texts("#status-bar"))[0] !== before);
    });

    await connect(window, "monitor");
    await openTab(window, "Apps");
    await window.click(".app-tabs button", "All apps");
    await until("every app in the list", async () => (await window.count(".app-gallery li")) === 3);
    await window.click(".app-gallery button", "Call and open");
    await window.find(`${SHOWN}[aria-label="App get-system-info"][data-step="done"]`);
    await inApp(window, async () => {
      await until("a reading", async () => /\d%/.test((await window.texts("#memory-percent"))[0]));
      await window.click("#poll-toggle-btn", "Stop");
      await window.find("#poll-toggle-btn", "Start");
    });
    await onTimeline(window, "poll-system-stats", "tools/call poll-system-stats");

    await openTab(window, "Sky");
    await openTab(window, "Apps");
    await window.click(".app-tabs button", "get-time");
    assert.equal(await inApp(window, time), later, "a hidden app keeps running");
    assert.equal(await window.count(".app-sheet"), 0, "no diagnosis opens on a sound app");
  },
);

windowTest("an app can draw with WebGL, on a machine without a GPU too", {}, async (window) => {
  await window.click(".welcome button", "Try the coffee app");
  await window.find('.app-panel[data-step="done"]');
  await window.click(labelled("Put the app back"));
  const pixel = await asApp(window, () => {
    const [gl, flat] = ["webgl2", "2d"].map((kind) => document.createElement("canvas").getContext(kind));
    gl.clearColor(1, 0, 0, 1);
    gl.clear(gl.COLOR_BUFFER_BIT);
    flat.drawImage(gl.canvas, 0, 0);
    return [...flat.getImageData(0, 0, 1, 1).data];
  });
  assert.deepEqual(pixel, [255, 0, 0, 255]);
});
