// The servers that "Add server" offers.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import {
  connected,
  field,
  Key,
  labelled,
  openItem,
  run,
  savedProfiles,
  TESTS,
  until,
  windowTest,
} from "./harness/index.mjs";

/** The system's folder dialog is out of WebDriver's reach, so its answer is given here. */
async function offer(window, title, folder) {
  await window.run((folder) => {
    globalThis.realFetch ??= fetch;
    globalThis.asked = null;
    globalThis.fetch = async (url, request) => {
      if (!String(url).endsWith("/pick_path")) return realFetch(url, request);
      globalThis.asked = JSON.parse(request.body).kind;
      return Response.json(folder, { headers: { "Tauri-Response": "ok" } });
    };
  }, folder);
  await window.click(labelled("Add: server"));
  await window.click(".bundled-offers button", title);
  assert.equal(await until("the folder dialog", () => window.run(() => asked)), "folder");
}

windowTest("Add server offers the bundled servers", {}, async (window, t) => {
  const root = join(window.folder, "my observatory");
  cpSync(join(TESTS, "fixtures/rails-app"), root, { recursive: true });

  await t.test("a dismissed folder dialog adds nothing", async () => {
    await offer(window, "Rails app", null);
    await window.find(".dialog");
    await window.press(Key.ESCAPE);
    await window.gone(".dialog");
    assert.equal(await window.count(".server-row"), 0);
  });

  await t.test("the Rails sidecar answers about the chosen app", async () => {
    await offer(window, "Rails app", root);
    await window.gone(".dialog");
    await connected(window, "rails-my-observatory");
    await openItem(window, "rails_model");
    await window.type(field("name"), "Star");
    await run(window);
    await window.find(".result-body", "stars");
  });

  await t.test("the Ruby server is added for the same folder, and only once", async () => {
    for (const _ of ["new", "again"]) {
      await offer(window, "Ruby code", root);
      await window.gone(".dialog");
      await connected(window, "ruby-my-observatory");
    }
    await window.find(".item-row code", "search_ruby_ast");
    assert.deepEqual(savedProfiles(window), {
      "rails-my-observatory": { command: "merak", args: ["serve", "rails", "--root", root] },
      "ruby-my-observatory": { command: "merak", args: ["serve", "ruby", "--root", root] },
    });
  });

  await t.test("the coffee card opens", async () => {
    await window.click(labelled("Add: server"));
    await window.click(".bundled-offers button", "Coffee card");
    await window.find('.app-panel[data-step="done"]');
  });
});
