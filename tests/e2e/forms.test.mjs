import assert from "node:assert/strict";
import {
  choose,
  field,
  fixture,
  Key,
  labelled,
  openItem,
  openTab,
  run,
  target,
  until,
  windowTest,
} from "./harness/index.mjs";

const args = target(fixture("../e2e/servers/showcase.mjs"));

windowTest("forms and results", { args }, async (window, t) => {
  async function sends(json) {
    await window.find(".item-preview code", json);
    await run(window);
    await window.find(".result-body .text-view", `"arguments":${json}`);
  }
  const pick = (path, option) => choose(window, `[data-select="${path}"]`, option);

  await t.test("absent, empty and null are three states", async () => {
    await openItem(window, "scalars");
    await window.type(field("n"), "5", Key.BACK_SPACE);
    await sends('{"f":"","b":false}');
    await choose(window, labelled("Options for s"), "Send null");
    await sends('{"f":"","b":false,"s":null}');
    await choose(window, labelled("Options for s"), "Send empty");
    await sends('{"f":"","b":false,"s":""}');
  });

  await t.test("half-typed text stays as typed, and is not sent", async () => {
    await window.type(field("x"), "-0.");
    await window.find(".item-problem", "x: Not a JSON number");
    await window.find(".detail .button.primary:disabled");
    await window.type(field("x"), "50");
    await window.type(field("any"), '["a"]');
    await window.type(field("s"), "abc");
    await sends('{"f":"","b":false,"x":-0.50,"s":"abc","any":["a"]}');
  });

  await t.test("the JSON editor and the form show the same arguments, and broken JSON is not sent", async () => {
    await openTab(window, "JSON");
    await window.find(".cm-content", '"x": -0.50');
    await window.fill(".cm-content", '{"n":2,}');
    await window.find(".item-problem", "line 1, column 8");
    await window.find(".detail .button.primary:disabled");
    await window.fill(".cm-content", '{"n":123456789012345678901234567890,"extra":1.10}');
    await openTab(window, "Form");
    assert.equal(await window.value(field("n")), "123456789012345678901234567890");
    await window.type(field("f"), "z");
    await sends('{"f":"z","n":123456789012345678901234567890,"extra":1.10}');
  });

  await t.test("choices send their constants", async () => {
    await openItem(window, "choices");
    await window.find('[data-select="c"]', 'default "b"');
    await pick("c", "a");
    await pick("e", "null");
    await pick("level", "High");
    await window.click(".field-choices label", "2");
    await sends('{"c":"a","e":null,"many":[2],"level":2}');
  });

  await t.test("recursive objects, nested lists, tuples and maps grow a level at a time", async () => {
    await openItem(window, "nested");
    for (const label of [
      "Add item: tree.kids",
      "Add item: tree.kids[0].kids",
      "Add item: grid",
      "Add item: grid[0]",
      "Fill in: pair",
      "Fill in: counts",
      "Add key: counts",
    ]) {
      await window.click(labelled(label));
    }
    await window.type(field("tree.kids[0].kids[0].name"), "leaf");
    await window.type(field("grid[0][0]"), "1.5");
    await window.type(field("pair[1]"), "7");
    await window.type(labelled("Key 1 of counts"), "__proto__");
    await window.type(field("counts.__proto__"), "1");
    await sends('{"tree":{"kids":[{"kids":[{"name":"leaf"}]}]},"grid":[[1.5]],"pair":["",7],"counts":{"__proto__":1}}');
  });

  await t.test("a union sends only the picked branch", async () => {
    await openItem(window, "union");
    await window.find(".form", "Some hosts refuse");
    await window.type(field("x"), "left behind");
    await pick("Kind of arguments", 'k: "b"');
    await window.type(field("y"), "kept");
    await sends('{"k":"b","y":"kept"}');
  });

  await t.test("Markdown runs no script, loads no image, and asks before a link opens", async () => {
    await openItem(window, "markdown");
    await run(window);
    await window.click(".segment", "Markdown");
    await window.find(".markdown h1", "Report");
    await window.find(".markdown td", "2");
    await window.find(".markdown", "<script>");
    assert.equal(await window.count(".markdown :is(script, img, a)"), 0);
    assert.deepEqual(await window.texts(".markdown .link"), ["Docs", "[image: tracker]"]);
    await window.click(".markdown .link", "Docs");
    await window.find(".dialog", "http://127.0.0.1:9/docs");
    await window.click("footer button", "Cancel");
  });

  await t.test("images, audio, resource links and structured content show", async () => {
    await openItem(window, "media");
    await run(window);
    await until("the image", () => window.run(() => document.querySelector(".result-image").naturalWidth === 32));
    await window.find(".result-audio");
    await window.find(".result-body", "file:///notes.txt");
    await window.find(".json-line", "width: 32");
  });

  await t.test("a result is copied and pasted into a form", async () => {
    await openItem(window, "markdown");
    await window.click(labelled("Copy"));
    await window.find(".notice", "Copied");
    await openItem(window, "scalars");
    await window.fill(field("f"), "");
    await window.press("v", Key.CONTROL);
    await window.find(".item-preview", '"f":"# Report\\n');
  });
});
