// One gesture is one action, and a key acts where the focus is.
import assert from "node:assert/strict";
import { appServer, callsSeen, SHOWN } from "./apps-helpers.mjs";
import {
  connect,
  field,
  filterTimeline,
  fixture,
  Key,
  labelled,
  openItem,
  openTab,
  rpc,
  run,
  windowTest,
} from "./harness/index.mjs";

const servers = { one: appServer("one"), asking: fixture("asking-server.mjs", "stdio") };
const assertNoError = async (window) => assert.deepEqual(await window.texts('.notice[data-severity="error"]'), []);

windowTest("one gesture is one action", { servers }, async (window, t) => {
  await connect(window, "one");

  await t.test("a double click on Run, or two presses at once, make one call", async () => {
    await openItem(window, "note");
    await window.type(field("text"), "clicked");
    await window.doubleClick(".detail .button.primary");
    await window.find(".result-status", "ok ·");
    await window.fill(field("text"), "pressed");
    await window.find(".item-preview", "pressed");
    const button = await window.find(".detail .button.primary:enabled");
    await window.run((button) => [button.click(), button.click()], button);
    await openItem(window, "calls");
    await run(window);
    await window.find(".result-body", "note pressed");
    assert.deepEqual(await window.texts(".result-body .text-view"), ["note clicked", "note pressed"]);
  });

  await t.test("a double click on Call and open makes one call", async () => {
    await openTab(window, "Apps");
    await window.doubleClick(".app-gallery li:first-child button", "Call and open");
    await window.find(`${SHOWN}[data-step="done"]`);
    assert.deepEqual((await callsSeen(window)).slice(2), ["puppet"]);
    await openTab(window, "Tests");
  });

  await connect(window, "asking");

  await t.test("a double click on Accept answers one question, and not the next", async () => {
    await openItem(window, "twice");
    await window.click(".detail .button.primary");
    await window.doubleClick(".question footer .primary", "Accept");
    await window.type(labelled("The model's answer"), "Mizar");
    await window.doubleClick(".question footer .primary", "Send", 0);
    await window.find(".result-body", "then accept Mizar");
    await assertNoError(window);
  });

  await t.test("Ctrl Enter in a question's card answers it, and Ctrl E leaves the tool's form alone", async () => {
    await openItem(window, "guest");
    await window.click(".detail .button.primary");
    await window.find(".question", "Who is observing?");
    await openItem(window, "describe");
    await window.type(`.question ${field("name")}`, "Ada");
    await window.press("e", Key.CONTROL);
    await window.press(Key.ENTER, Key.CONTROL);
    await window.gone(".question");
    assert.equal(await window.value(field("sky")), "");
    await window.find(".result-body", "No result yet");
    await openItem(window, "guest");
    await window.find(".result-body", "Ada");
    await assertNoError(window);
  });
});

windowTest("a double click on Try the coffee app opens it once", {}, async (window) => {
  await window.doubleClick(".welcome button", "Try the coffee app", 0);
  await window.find('.app-panel[data-step="done"]');
  await filterTimeline(window, "method:tools/call name:get_coffee_place_card");
  assert.deepEqual([await window.count(".server-row"), await window.count(".timeline-row")], [1, 1]);
  await assertNoError(window);
});

windowTest("what changes by itself moves nothing under the pointer", { servers }, async (window, t) => {
  await connect(window, "one");

  await t.test("an open menu keeps its entries in their places when its server stops", async () => {
    await window.click(labelled("More actions"));
    await window.find(".menu-item", "Disconnect");
    const before = await window.texts(".menu-item");
    await rpc(window, "server_disconnect", { server: "one" });
    await window.find(".menu-item[data-disabled]", "Disconnect");
    assert.deepEqual(await window.texts(".menu-item"), [...before, "Connect"]);
    await window.press(Key.ESCAPE);
    await window.gone(".popover");
    await window.click(labelled("More actions"));
    await window.find(".menu-item", "Connect");
    assert.equal(await window.count(".menu-item[data-disabled]"), 0);
    await window.press(Key.ESCAPE);
  });

  await t.test("the server's pane keeps its width when it gains a scroll bar", async () => {
    const [before, after] = await window.run(() => {
      const pane = document.querySelector(".server-pane");
      const measure = () => ({ scrolls: pane.scrollHeight > pane.clientHeight, width: pane.firstChild.offsetWidth });
      const before = measure();
      pane.appendChild(document.createElement("div")).style.minHeight = "3000px";
      return [before, measure()];
    });
    assert.equal(before.scrolls, false);
    assert.deepEqual(after, { scrolls: true, width: before.width });
  });
});
