// A newcomer's first minutes in a small window, with no pointer.
import assert from "node:assert/strict";
import { connected, filesystem, Key, labelled, until, windowTest } from "./harness/index.mjs";

const focused = (window, selector) =>
  until(`the focus on ${selector}`, () => window.run((selector) => document.activeElement.matches(selector), selector));

/** Runs in the page: what the focused control is called, and whether it can be seen. */
function describeFocus() {
  const element = document.activeElement;
  const shown = element.closest("label") ?? element;
  const { left, top, right, bottom } = shown.getBoundingClientRect();
  const isLabelled = element.hasAttribute("aria-labelledby");
  return {
    name: element.ariaLabel || shown.textContent.trim() || (isLabelled && element.role),
    pane: element.closest(".pane")?.ariaLabel,
    isInSight: right > Math.max(0, left) && bottom > Math.max(0, top) && left < innerWidth && top < innerHeight,
    html: element.outerHTML.slice(0, 120),
  };
}

windowTest("the keyboard adds a server, runs a tool and finds its message", {}, async (window) => {
  await window.resize(1024, 700);
  const { command, args } = filesystem(window.folder);
  await window.press("n", Key.CONTROL);
  await focused(window, labelled("Command line or URL"));
  await window.press([command, ...args].join(" "));
  const name = await until("a name", () => window.value(labelled("Name")));
  await until("the whole line", async () => (await window.value(labelled("Argument 2"))) === window.folder);
  await window.press(Key.ENTER);
  await window.gone(".dialog");
  await window.find(".item-row", "list_directory");
  await connected(window, name);

  await window.press("k", Key.CONTROL);
  await window.press(`get_file_info${Key.ENTER}`);
  await focused(window, ".item-list");
  await window.press(Key.ARROW_DOWN);
  await window.find(".form textarea");
  for (const stop of [".sky-canvas", ".timeline-rows", ".form textarea"]) {
    await window.press(Key.F6);
    await focused(window, stop);
  }
  await window.press(window.folder);
  await window.press(Key.ENTER, Key.CONTROL);
  await window.find(".result-body", "isDirectory: true");

  const stops = [];
  while (stops.length < 80) {
    await window.press(Key.TAB);
    stops.push(await window.run(describeFocus));
  }
  const inPanes = stops.filter(({ pane }) => pane);
  assert.deepEqual(new Set(inPanes.map(({ pane }) => pane)), new Set(["Sidebar", "View", "Timeline", "Details"]));
  assert.deepEqual(
    inPanes.filter(({ name, isInSight }) => !name || !isInSight),
    [],
  );

  await window.press("f", Key.CONTROL);
  await window.press("method:tools/call");
  await until("one row", async () => (await window.count(".timeline-row")) === 1);
  await window.press(Key.ENTER + Key.ARROW_DOWN);
  await window.find(".detail-title", "tools/call get_file_info");
});
