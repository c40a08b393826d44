// A walk through every view in Chromium, with React's own checks on. Any error in the console fails it.
import assert from "node:assert/strict";
import { inApp } from "./apps-helpers.mjs";
import {
  chromiumTest,
  command,
  connect,
  field,
  fixture,
  Key,
  labelled,
  openItem,
  openMessage,
  openTab,
  run,
  until,
} from "./harness/index.mjs";

const servers = { showcase: fixture("../e2e/servers/showcase.mjs"), asking: fixture("asking-server.mjs", "stdio") };
const FAULT = "Merak could not draw this";

chromiumTest("every view works in Chromium", { servers }, async (window, t) => {
  const step = (name, work) =>
    t.test(name, async () => {
      await work();
      assert.deepEqual(await window.errors(), []);
      assert.ok(!(await window.texts(".empty h3")).includes(FAULT));
    });
  const dismiss = async (selector) => {
    await window.find(selector);
    await window.press(Key.ESCAPE);
    await window.gone(selector);
  };

  await step("the sky, and a call from its form", async () => {
    await connect(window, "showcase");
    await window.find(".sky-canvas");
    await openItem(window, "scalars");
    await window.type(field("n"), "9007199254740993");
    await run(window);
    await window.find(".result-body", '"n":9007199254740993');
  });

  await step("the tabs of an item and of its result", async () => {
    const tabs = { JSON: ".cm-content", Schema: ".schema-graph", _meta: ".cm-content", Form: ".form" };
    for (const [tab, content] of Object.entries({
      ...tabs,
      History: ".history-row",
      Raw: ".text-slice",
      Result: ".segments",
    })) {
      await openTab(window, tab);
      await window.find(`.detail ${content}`);
    }
  });

  await step("the palette closes on Escape", async () => {
    await window.press("p", Key.CONTROL);
    await window.type(".palette input", Key.ARROW_DOWN);
    await dismiss(".palette");
    assert.equal(await window.count(".pane"), 4);
  });

  await step("a saved call", async () => {
    await window.press("s", Key.CONTROL);
    await window.click(".dialog footer button", "Save");
    await window.gone(".dialog");
    await command(window, "run all", "Run all saved calls");
    await window.find(".saved-heading", "1 passed");
  });

  await step("each view of the middle pane", async () => {
    const views = {
      Catalog: ".catalog-row",
      Apps: ".apps .empty",
      Findings: ".host-verdict",
      Context: ".treemap-tile",
      Chat: ".chat .empty",
      Tests: ".saved-row",
      Sky: ".sky-canvas",
    };
    assert.equal(
      await window.count(`${labelled("Views")} [role=tab]`),
      Object.keys(views).length,
      "a view is left out",
    );
    for (const [view, content] of Object.entries(views)) {
      await openTab(window, view);
      await window.find(content);
    }
  });

  await step("each part of the Tests view", async () => {
    await openTab(window, "Tests");
    for (const [part, content] of Object.entries({ Evals: ".empty", Fuzz: ".fuzzed-tools", Load: ".pressure-field" })) {
      await window.click(".segment", part);
      await window.find(content);
    }
    await openTab(window, "Sky");
  });

  await step("Markdown, media and the compressed form", async () => {
    await openItem(window, "media");
    await run(window);
    await until("the image", () => window.run(() => document.querySelector(".result-image").naturalWidth === 32));
    await openItem(window, "markdown");
    await run(window);
    await window.click(".segment", "Markdown");
    await window.find(".markdown h1", "Report");
    await window.click(".compressed-row button", "Compare");
    await dismiss(".compare-part");
  });

  await step("a message, sent again", async () => {
    await openMessage(window, "name:markdown", "markdown");
    await openTab(window, "Tree");
    await window.find(".message .json-line");
    await window.click("button", "Edit and resend");
    await window.find(".send .cm-content", "markdown");
    await run(window);
  });

  await step("the dialogs", async () => {
    for (const entry of ["Add a server", "Import servers", "Manage captures", "Use in a host", "Remove…"]) {
      await command(window, entry);
      await dismiss(".dialog-body");
    }
  });

  await step("a question, the light theme and a reload", async () => {
    await command(window, "Light theme");
    await connect(window, "asking");
    await openItem(window, "guest");
    await window.click(".detail .button.primary");
    await window.find(".question");
    await window.reload();
    await window.find('html[data-scheme="light"]');
    await window.type(`.question ${field("name")}`, "Ada");
    await window.press(Key.ENTER, Key.CONTROL);
    await window.find(".result-body", "Ada");
  });

  await step("an app", async () => {
    await command(window, "Try the coffee app");
    await window.find('.app-panel[data-step="done"]');
    await inApp(window, () => window.find("h1", "The Little Dipper"));
  });

  await t.test("a fault in one part leaves the others as they are", async () => {
    await window.run(() => {
      const original = fetch;
      globalThis.spoiled = [];
      globalThis.fetch = (url, request) =>
        spoiled.includes(JSON.parse(request.body).command)
          ? Promise.resolve(Response.json({ output: [null] }))
          : original(url, request);
    });
    const spoil = (...commands) => window.run((commands) => void spoiled.splice(0, Infinity, ...commands), commands);
    const assertRestWorks = async () => {
      for (const part of [".server-row", ".item-row", ".timeline-bar", ".item-header", labelled("Views")])
        await window.find(part);
    };
    await spoil("results_cost");
    await window.fill(labelled("Filter"), "");
    await openTab(window, "Context");
    await command(window, "Clear the timeline");
    await window.find('.pane[aria-label="View"] .empty', FAULT);
    await assertRestWorks();
    await openTab(window, "Catalog");
    await window.find(".catalog-row");

    await spoil("host_configs");
    await window.click(labelled("Import servers"));
    await window.find(".overlays > .empty", FAULT);
    await assertRestWorks();
  });
});
