import assert from "node:assert/strict";
import {
  field,
  filterTimeline,
  fixture,
  Key,
  labelled,
  openItem,
  openMessage,
  openTab,
  run,
  target,
  until,
  windowTest,
} from "./harness/index.mjs";
import { rpc } from "./sky-helpers.mjs";

const BIG = "9007199254740993";

windowTest("the timeline", { args: target(fixture("faulty-server.mjs", "noisy")) }, async (window, t) => {
  const filterTo = async (filter, count) => {
    await filterTimeline(window, filter);
    await until(`${count} rows for ${filter}`, async () => (await window.count(".timeline-row")) === count);
  };

  await t.test("numbers keep their digits in the form, on the wire, in the result and on the timeline", async () => {
    await openItem(window, "echo");
    await window.type(field("n"), BIG);
    await window.type(field("x"), "1.10");
    await run(window);
    await window.find(".result-body .json-line", `n: ${BIG}`);
    await window.find(".result-body .json-line", "x: 1.10");
    await window.click(".result-status");
    await window.find('.timeline-row[aria-selected="true"]', "echo");
    await window.find(".message .text-view", `"n": ${BIG}`);
    await openTab(window, "Raw bytes");
    await window.find(".message .text-view", `"arguments":{"n":${BIG},"x":1.10}`);
  });

  await t.test("a request is edited and sent again", async () => {
    await window.click("button", "Edit and resend");
    await window.find(".cm-content", BIG);
    await window.click(".cm-line", '"x": 1.10');
    await window.press(Key.END + Key.BACK_SPACE.repeat(4));
    await window.press("2.500");
    await window.find(".cm-content", '"x": 2.500');
    await window.press(Key.ENTER, Key.CONTROL);
    await window.find(".result-body .json-line", "x: 2.500");
    await window.find(".result-body .json-line", `n: ${BIG}`);
    await filterTo("name:echo", 2);
  });

  await t.test("a frame that is not JSON goes out as typed", async () => {
    await window.fill(".cm-content", "not json");
    await window.find(".send", "exactly as typed");
    await window.click(".send .button.primary");
    await openMessage(window, '"Parse error"', "Parse error");
  });

  await t.test("markup from a server stays text", async () => {
    await openItem(window, "hostile");
    await run(window);
    await window.find(".item-description", "<b>bold</b>");
    await window.find(".result-body .text-view", "<img src=x");
    await openTab(window, "Catalog");
    await window.find('.catalog-row[aria-selected="true"]', "<img src=x");
    await openMessage(window, "name:hostile", "<img src=x");
    await window.find(".message .text-view", "<b>bold</b>");
    assert.equal(await window.count("img"), 0);
    assert.equal(await window.driver.getTitle(), "Merak");
  });

  await t.test("filters narrow the rows, and a bad one says why", async () => {
    await openItem(window, "fail");
    await run(window, "tool error");
    await filterTo("method:tools/call is:error", 1);
    await window.find(".timeline-row", "no such order");
    await filterTo("method:tools/call -name:echo", 2);
    await openMessage(window, "hello", "hello");
    await window.find(".message .finding");
    await filterTo("duration:>1000s", 0);
    await window.fill(labelled("Filter"), "duration:soon");
    await window.find(".filter-error", "soon");
    await window.click(labelled("Filter help"));
    await window.find(".filter-help", "duration:");
    await window.press(Key.ESCAPE);
  });

  await t.test("the keyboard moves through the rows, selects a range, and selects their items", async () => {
    await filterTo("method:tools/call", 4);
    await window.press(Key.ARROW_DOWN);
    await window.press(Key.HOME);
    await window.find('.item-row[aria-selected="true"]', "echo");
    await window.press(Key.END, Key.SHIFT);
    await window.find('.item-row[aria-selected="true"]', "fail");
    assert.equal(await window.count('.timeline-row[aria-selected="true"]'), 4);
    await window.press(".", Key.CONTROL);
    await window.find('.pane[aria-label="Timeline"][data-size="maximised"]');
    await window.click(labelled("Restore timeline"));
  });

  await t.test("a reload loses nothing", async () => {
    await openItem(window, "echo");
    await window.type(field("s"), "half typ");
    await until("the text to reach Rust", async () =>
      JSON.stringify(await rpc(window, "view_state")).includes("half typ"),
    );
    await window.reload();
    assert.equal(await window.value(field("s")), "half typ");
    assert.equal(await window.value(field("n")), BIG);
    assert.equal(await window.value(labelled("Filter")), "method:tools/call");
    await window.find(".result-body .json-line", `n: ${BIG}`);
    await window.find('.server-row[data-state="connected"]');
    await window.find(".timeline-count", "4 of");
  });
});

windowTest(
  "the timeline goes on following when its pane grows and shrinks",
  { args: target(fixture("load-server.mjs", "--flood", "200")) },
  async (window) => {
    await openItem(window, "flood");
    await run(window);
    await window.find(".timeline-count", "207 messages");
    for (const button of ["Maximise timeline", "Restore timeline"]) {
      await window.click(labelled(button));
      await rpc(window, "server_relist", { server: (await rpc(window, "servers", {}))[0].id });
      await until(`the rows after ${button}`, async () =>
        (await window.texts(".timeline-row")).at(-1)?.includes("tools/list"),
      );
      assert.deepEqual(await window.texts(".timeline-pill"), []);
    }
  },
);
