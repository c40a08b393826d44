import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  choose,
  connect,
  everything,
  field,
  fixture,
  Key,
  labelled,
  openItem,
  openMessage,
  openTab,
  run,
  until,
  windowTest,
} from "./harness/index.mjs";

const servers = { everything: everything(), asking: fixture("asking-server.mjs", "stdio") };

windowTest("the protocol beyond calls", { servers }, async (window, t) => {
  const result = (text) => window.find(".result-body", text);
  const reply = (button) => window.click(".question footer button", button);
  const open = async (name) => {
    await window.fill(labelled("Search items"), name);
    await openItem(window, name);
  };
  const start = async (name, fields = {}) => {
    await open(name);
    for (const [path, text] of Object.entries(fields)) await window.fill(field(path), text);
    await window.click(".detail .button.primary");
  };
  const showServer = (name) => window.click(".server-row > .row", name);
  await connect(window, "everything");

  await t.test("the row of a task gets the tokens of its result once that has come", async () => {
    await window.fill(labelled("Filter"), "method:tools/call");
    await start("simulate-research-query", { topic: "stars" });
    await result("Research Report");
    const tokens = await until("the result's tokens", async () => (await window.texts(".detail .tokens"))[0]);
    await window.find(".timeline-row .tokens", tokens.replace(" tok", ""));
    await window.fill(labelled("Filter"), "");
  });

  await t.test("an elicitation waits through other work and a reload, with its defaults filled in", async () => {
    await start("trigger-elicitation-request");
    await window.find(".question h2", "everything asks");
    assert.equal(await window.value(`.question ${field("integer")}`), "42");
    await window.type(`.question ${field("name")}`, "Ada");
    await window.click(labelled("Answer later"));
    await start("echo", { message: "meanwhile" });
    await result("Echo: meanwhile");
    await window.reload();
    await open("trigger-elicitation-request");
    await window.click(".result-body button", "Answer");
    await reply("Accept");
    await result("Name: Ada");
    await result("Favorite Integer: 42");
    await window.gone(".question");
  });

  await t.test("cancelling a call takes its question away", async () => {
    await window.click(".detail .button.primary");
    await window.find(".question");
    await window.click(".detail button", "Cancel");
    await window.gone(".question");
  });

  await t.test("sampling is answered by hand, and then from the saved answer", async () => {
    await start("trigger-sampling-request", { prompt: "Name a star" });
    await window.find(".question-turns", "Name a star");
    await window.type(labelled("The model's answer"), "Vega");
    await window.click(".question .checkbox");
    await reply("Send");
    await result("Vega");
    await until("the answer to be saved", () =>
      readFileSync(join(window.home, "profiles.json"), "utf8").includes("Vega"),
    );
    await run(window);
    await result("Vega");
  });

  await t.test("a URL is shown whole, and only a web address can be opened", async () => {
    await start("trigger-url-elicitation", { url: "file:///notes.txt" });
    await window.find(".question .well", "file:///notes.txt");
    assert.equal(await (await window.find(".question .button.primary")).isEnabled(), false);
    await reply("Decline");
    await result("declined to open");
  });

  await t.test("roots and capabilities are changed in the profile", async () => {
    const change = async (edit, button) => {
      await showServer("everything");
      await window.click(labelled("Change the client"));
      await edit();
      await window.click(".dialog footer button", button);
      await window.gone(".dialog");
    };
    await change(async () => {
      await window.click(".dialog .checkbox", "URL elicitation");
      await window.click(".dialog button", "Add root");
      await window.type(labelled("Root 1"), "file:///first");
    }, "Save and restart");
    await start("get-roots-list");
    await result("file:///first");
    await window.fill(labelled("Search items"), "trigger-");
    await window.find(".item-row", "trigger-elicitation-request");
    await window.gone(".item-row", "trigger-url-elicitation");
    await change(() => window.fill(labelled("Root 1"), "file:///second"), "Save");
    await openMessage(window, "method:roots/list file:///second", "1 root");
  });

  await connect(window, "asking");

  await t.test("input rounds are answered one by one and stand under their call", async () => {
    await start("twice");
    await window.find(".question", "Who is observing?");
    await reply("Decline");
    await window.type(labelled("The model's answer"), "Mizar");
    await reply("Send");
    await result("then decline Mizar");
    await window.fill(labelled("Filter"), "name:twice");
    await until("three rounds", async () => (await window.count(".timeline-row")) === 3);
    await choose(window, labelled("Timeline options"), "Fold steps into their calls");
    await window.gone(".timeline-row .timeline-branch");
    await window.click(".timeline-row", "then decline Mizar");
    await window.find(".message", "One call with 2 steps");
  });

  await t.test("a task shows its status, and is cancelled on the server", async () => {
    await start("vigil");
    await result("Watching the sky");
    await window.click(".detail button", "Cancel");
    await openMessage(window, "is:stderr", "vigil was cancelled");
  });

  await t.test("a template is completed, previewed and read", async () => {
    await open("star");
    await window.type(field("sky"), "north");
    await window.type(field("star"), "Mi");
    await until("the suggestions for Mi", async () => {
      const suggestions = await window.texts(".suggestions button");
      return suggestions.length > 0 && suggestions.every((name) => name.startsWith("Mi"));
    });
    await window.click(".suggestions button", "Mizar");
    await window.find(".uri-preview", "sky://north/Mizar");
    await run(window);
    await result("Star Mizar");
  });

  await t.test("a subscribed resource says that it changed", async () => {
    await open("restless");
    await window.click(".detail button", "Subscribe");
    await window.find(".detail .badge", "watching");
    await run(window);
    await window.find(".detail .badge", "changed");
    await window.click(".detail button", "Unsubscribe");
    await window.gone(".detail .badge", "changed");
  });

  await t.test("_meta is edited, and broken JSON is not sent", async () => {
    await open("meta");
    await openTab(window, "_meta");
    await window.click(".cm-content");
    await window.press("a", Key.CONTROL);
    await window.press('{"trace":');
    await window.find(".item-problem", "_meta");
    await window.press("7}");
    await window.gone(".item-problem");
    await run(window);
    await result("trace");
  });

  await t.test("the log level is kept, and a skill's digests are checked", async () => {
    await showServer("asking");
    await choose(window, '[data-select="Log level"]', "error");
    await window.find('[data-select="Log level"]', "error");
    await window.click(".server-pane .disclosure", "stargazing");
    await window.click(".skill-file .disclosure", "SKILL.md");
    await window.find(".skill-file", "Follow the pointers");
    assert.deepEqual(await window.texts(".skill-file .disclosure .badge"), ["verified", "verified"]);
  });
});
