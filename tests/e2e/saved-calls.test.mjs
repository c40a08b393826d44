import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  choose,
  connect,
  filterTimeline,
  fixture,
  Key,
  labelled,
  openTab,
  rpc,
  until,
  windowTest,
} from "./harness/index.mjs";
import { call } from "./sky-helpers.mjs";

windowTest(
  "saved calls that build on each other",
  { servers: { tickets: fixture("ticket-server.mjs") } },
  async (window, t) => {
    const file = join(window.folder, "tickets.calls.json");
    await openTab(window, "Tests");
    await connect(window, "tickets");

    await t.test("a range of the timeline becomes calls that pass with a new key", async () => {
      const { reply } = await call(window, "tickets", "create", { title: "Login fails" });
      const key = JSON.parse(await rpc(window, "result_value", { document: reply, path: "structuredContent.key" }));
      await call(window, "tickets", "get", { key });
      await filterTimeline(window, "method:tools/call -is:pending");
      await window.find(".timeline-row", "get");
      await window.click(".timeline-row", "create");
      await window.press(Key.ARROW_DOWN, Key.SHIFT);
      await window.click(".timeline-bar button", "Save as tests");
      await window.find(".saved-row", "keeps key");
      await window.find(".saved-row", "{{key}}");
      await window.click(".saved-heading button", "Run all");
      await window.find(".saved-heading", "2 passed");
    });

    await t.test("an expectation that is added in the window reaches the linked file", async () => {
      await rpc(window, "saved_link", { server: "tickets", path: file });
      await window.find(".saved-heading", "tickets.calls.json");
      await choose(window, labelled("Actions for get"), "Edit");
      await window.click(labelled("A value at a path"));
      await choose(window, '[data-select="Comparison 1"]', "contains");
      await window.type(labelled("Value 1"), '"Logout"');
      await window.press(Key.ENTER);
      await window.gone(".dialog");
      await window.click(labelled("Run get"));
      await window.find(".saved-miss", 'expected it to contain "Logout"');
      assert.deepEqual(JSON.parse(readFileSync(file, "utf8")).calls[1].expect.contains, {
        "content[0].text": "Logout",
      });
    });

    await t.test("a save in an editor shows at once, and so does a mistake with its line", async () => {
      const text = readFileSync(file, "utf8");
      writeFileSync(file, text.replace('"contains"', '"contain"'));
      await until("the mistake", async () =>
        /unknown field `contain`.* at line \d+/.test(await window.texts(".saved-view")),
      );
      writeFileSync(file, text.replace("Logout", "Login"));
      await window.find('.saved-row[data-state="unrun"]', "get");
      await window.click(".saved-heading button", "Run all");
      await window.find(".saved-heading", "2 passed");
    });
  },
);
