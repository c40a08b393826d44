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

  // Without a GPU, drawing the sky would take most of the time.
  await openTab(window, "Tests");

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
    await window.fill(".cm-content", '{"n":1}');
    await run(window);
    await window.find(".result-body .text-view", '"arguments":{"n":1}');
    await window.fill(".cm-content", '{"n":2,}');
    await window.press(Key.ESCAPE);
    await window.press(Key.ENTER, Key.CONTROL);
    await window.find(".item-problem", "line 1, column 8");
    await window.find(".detail .button.primary:disabled");
    await window.fill(".cm-content", '{"n":123456789012345678901234567890,"extra":1.10}');
    await openTab(window, "Form");
    assert.equal(await window.value(field("n")), "123456789012345678901234567890");
    await window.type(field("f"), "z");
    await sends('{"f":"z","n":123456789012345678901234567890,"extra":1.10}');
    await openTab(window, "History");
    await window.find(".history-row", '"f":"z"');
    assert.match((await window.texts(".history-row"))[1], /\{"n":1\}/);
    await openTab(window, "Result");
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

  await t.test("a union sends only the picked branch, and keeps what was typed in the others", async () => {
    await openItem(window, "union");
    await window.find(".form", "Some hosts refuse");
    await window.type(field("x"), "left behind");
    await pick("Kind of arguments", 'k: "b"');
    await window.type(field("y"), "kept");
    await sends('{"k":"b","y":"kept"}');
    await pick("Kind of arguments", 'k: "a"');
    await sends('{"k":"a","x":"left behind"}');
  });

  await t.test("an optional value that is typed and erased is not sent", async () => {
    await openItem(window, "references");
    await window.click(labelled("Add item: words"));
    await window.type(field("words[0]"), "5");
    await window.click(labelled("Remove words[0]"));
    await sends("{}");
  });

  await t.test("a referenced object is sent as an object, from its fields or as JSON", async () => {
    await window.click(labelled("Fill in: p"));
    await window.type(field("p.q"), "w");
    await choose(window, labelled("Options for p"), "Do not send");
    await window.click(labelled("Fill in: p"));
    await sends('{"p":{"q":"w"}}');
    await choose(window, labelled("Options for p"), "Edit as JSON");
    await window.fill(field("p"), '{"q":"x"}');
    await sends('{"p":{"q":"x"}}');
  });

  await t.test("backspacing over null leaves the text as typed", async () => {
    await window.fill(field("p"), "null");
    await sends('{"p":null}');
    for (const left of ["nul", "nu", "n", ""]) {
      await window.type(field("p"), Key.BACK_SPACE);
      assert.equal(await window.value(field("p")), left);
    }
    await sends("{}");
  });

  await t.test("lists grow and shrink at each depth, and survive the JSON editor", async () => {
    const press = async (...labels) => {
      for (const label of labels) {
        await window.run((button) => button.scrollIntoView({ block: "center" }), await window.find(labelled(label)));
        await window.click(labelled(label));
      }
    };
    await press("Add item: rows", "Add item: rows", "Add item: rows[1].tags", "Add item: rows[1].tags");
    await window.type(field("rows[1].id"), "2");
    await window.type(field("rows[1].tags[1]"), "b");
    await press("Add item: grid", "Add item: grid", "Add item: grid[1]", "Add item: grid[1]");
    await window.type(field("grid[1][1]"), "-0.5");
    await press("Remove rows[1].tags[0]", "Remove rows[0]", "Remove grid[1][0]", "Remove grid[0]");
    await sends('{"rows":[{"id":2,"tags":["b"]}],"grid":[[-0.5]]}');
    await openTab(window, "JSON");
    await window.type(".cm-content", " ");
    await openTab(window, "Form");
    await window.type(field("rows[0].tags[0]"), "c");
    await sends('{"rows":[{"id":2,"tags":["bc"]}],"grid":[[-0.5]]}');
  });

  await t.test("null, false, 0 and the empty string are defaults alike", async () => {
    await openItem(window, "defaults");
    await sends("{}");
    for (const name of ["none", "off", "zero", "blank"])
      await choose(window, labelled(`Options for ${name}`), "Send the default");
    await sends('{"none":null,"off":false,"zero":0,"blank":""}');
    await openItem(window, "required_defaults");
    await sends('{"none":null,"off":false,"zero":0,"blank":""}');
  });

  await t.test("a field that cannot be drawn is a JSON box, and the others stay fields", async () => {
    await openItem(window, "dangling");
    await window.find('[data-field="lost"]', "leads nowhere");
    await window.type(field("lost"), "[1]");
    await window.type(field("kept"), "[1]");
    await sends('{"lost":[1],"kept":"[1]"}');
  });

  await t.test("a long integer has the same digits in the form, on the wire and on the timeline", async () => {
    await openItem(window, "scalars");
    await window.click(labelled("Reset"));
    await window.type(field("n"), "9007199254740993");
    await sends('{"f":"","b":false,"n":9007199254740993}');
    await window.click(".result-status");
    await window.find('.pane[aria-label="Details"] .text-view', "9007199254740993");
    await openTab(window, "Tool");
  });

  await t.test("invalid arguments are pointed out, and can be sent", async () => {
    await openItem(window, "checked");
    await window.type(field("day"), "soon");
    await window.type(field("size"), "12");
    await window.find('[data-field="day"] .field-problem', "Not a valid date");
    await window.find('[data-field="size"] .field-problem', "More than 9");
    await window.find(".detail .button.primary", "Run anyway");
    await sends('{"day":"soon","size":12}');
    await openTab(window, "JSON");
    await window.find(".cm-lintRange-warning", '"soon"');
  });

  await t.test("the JSON editor completes keys and values", async () => {
    const accept = async (option) => {
      await window.click(".cm-tooltip-autocomplete li", option);
      await window.gone(".cm-tooltip-autocomplete li", option);
    };
    await window.fill(".cm-content", '{"size":4,"co');
    await accept('"colour"');
    await accept('"blue"');
    await window.press("}");
    await window.find(".item-verdict", "day: Required");
    await openTab(window, "Form");
    await sends('{"size":4,"colour":"blue"}');
  });

  await t.test("one key fills in an example, first of what is required", async () => {
    await window.click(labelled("Reset"));
    await window.press("e", Key.CONTROL);
    await sends('{"day":"2025-01-31","size":3}');
    await window.gone(".item-verdict");
    await window.fill(field("size"), "7");
    await window.press("e", Key.CONTROL);
    await sends('{"day":"2025-01-31","size":7,"colour":"red"}');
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
