import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  choose,
  connect,
  everything,
  field,
  filterTimeline,
  fixture,
  Key,
  labelled,
  openItem,
  openTab,
  rpc,
  run,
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
      await window.find(".saved-heading", "1 not run");
      await window.click(".saved-heading button", "Run all");
      await window.find(".saved-heading", "2 passed");
    });
  },
);

windowTest("a saved call beside the form of its tool", { servers: { everything: everything() } }, async (window, t) => {
  await connect(window, "everything");
  await openTab(window, "Tests");
  await openItem(window, "echo");
  await window.fill(field("message"), "saved");
  await window.press("s", Key.CONTROL);

  await t.test("two kept values cannot have one name", async () => {
    for (const number of [1, 2]) {
      await window.click(labelled("Keep a value for later calls"));
      await window.fill(labelled(`Kept path ${number}`), "content[0].text");
      await window.fill(labelled(`Kept name ${number}`), "said");
    }
    await window.press(Key.ENTER);
    await window.find(".dialog", "Two kept values have the name said");
    await window.fill(labelled("Kept name 2"), "again");
    await window.press(Key.ENTER);
    await window.gone(".dialog");
  });

  await t.test("opening it names the arguments of the result in sight, and loses no draft", async () => {
    await window.fill(field("message"), "sent");
    await run(window);
    await window.find(".result-body", "Echo: sent");
    await window.fill(field("message"), "half a thought");
    await window.click(".saved-row button", "echo");
    await window.find(".result-arguments", '"sent"');
    assert.equal(await window.value(field("message")), "saved");
    await window.click(labelled("Back to what you typed"));
    await until("the draft", async () => (await window.value(field("message"))) === "half a thought");
  });
});
