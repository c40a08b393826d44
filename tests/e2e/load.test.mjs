import assert from "node:assert/strict";
import { fixture, Key, labelled, openItem, openTab, run, target, until, windowTest } from "./harness/index.mjs";

const server = fixture("load-server.mjs", "--tools", "5000", "--flood", "100000", "--rows", "150000");

/** Reports the longest gap between the page's timers during `work`. It is a figure to read, not a limit. */
async function reportStall(window, t, work) {
  await window.run(() => {
    let last = performance.now();
    globalThis.longestStall = 0;
    clearInterval(globalThis.stallTimer);
    globalThis.stallTimer = setInterval(() => {
      globalThis.longestStall = Math.max(globalThis.longestStall, performance.now() - last);
      last = performance.now();
    }, 5);
  });
  await work();
  t.diagnostic(`Longest stall: ${Math.round(await window.run(() => globalThis.longestStall))} ms`);
}

windowTest("under load", { args: target(server) }, async (window, t) => {
  await t.test("5,000 tools are listed without drawing them all", async () => {
    await window.find(".item-list", "Tools · 5,003");
    await openTab(window, "Catalog");
    await openItem(window, "ping");
    await window.press(Key.END);
    await window.find('.item-row[aria-selected="true"]', "_4999");
    await window.find('.catalog-row[aria-selected="true"]', "_4999");
    assert.ok((await window.count(".item-row, .catalog-row")) < 100);
    await window.type(labelled("Search items"), "_4242");
    await window.find(".item-list h2", " · 1");
    await window.press(Key.ESCAPE);
    await window.type(".item-list", Key.HOME);
  });

  await t.test("a burst of 100,000 notifications arrives whole, and both its ends can be reached", async (t) => {
    await openItem(window, "flood");
    await reportStall(window, t, async () => {
      await run(window);
      await window.find(".result-body", "FLOOD-DONE");
      await window.find(".timeline-count", "100,0");
    });
    await window.fill(labelled("Filter"), "method:notifications/message");
    await window.find(".timeline-count", "100,000 of");
    await window.type(".timeline-rows", Key.HOME);
    await window.find(".message .text-view", '"id": 0,');
    await window.press(Key.END);
    await window.find(".message .text-view", '"id": 99999,');
    await window.find('.timeline-row[aria-selected="true"]');
    assert.ok((await window.count(".timeline-row")) < 40);
    await window.fill(labelled("Filter"), "");
  });

  await t.test("a 30 MB result opens as a lazy tree, and its last item can be reached", async (t) => {
    await openItem(window, "big");
    await reportStall(window, t, async () => {
      await run(window);
      await window.find(".result-body", "BIG-DONE");
      await window.find(".json-line", "150,000 items");
      await window.click(".json-line", "140,000 … 149,999");
      await window.click(".json-line", "149,900 … 149,999");
      await window.click(".json-line", "149999: ");
      await until("the last item", async () => (await window.texts(".json-line")).includes("id: 149999"));
      await window.click(".result-status");
      await window.find(".message .text-more", "MB");
    });
    assert.ok((await window.run(() => document.body.textContent.length)) < 200_000);
  });
});
