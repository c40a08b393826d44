// The Chat view against the scripted model.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startScriptedModel } from "../fixtures/model/server.mjs";
import { appServer, inApp } from "./apps-helpers.mjs";
import { answered, COFFEE, calling, chatTest, lastRequest, ORDERS, say } from "./chat-helpers.mjs";
import {
  choose,
  connect,
  fixture,
  Key,
  labelled,
  openItem,
  openMessage,
  openTab,
  rpc,
  until,
  windowTest,
} from "./harness/index.mjs";

const CARD = '.chat-app[data-step="done"]';

const addingTest = { servers: { coffee: COFFEE } };
windowTest(
  "a model is added, and the coffee card that it asks for is rated inside the chat",
  addingTest,
  async (window, t) => {
    const key = "made-up-key-4f9c2e71";
    const script = [
      { text: "ready" },
      calling("get_coffee_place_card"),
      { text: "Here it is." },
      { text: "Five stars!" },
    ];
    const model = await startScriptedModel(script, key);
    t.after(model.close);
    await connect(window, "coffee");
    await openTab(window, "Chat");
    await window.click(".chat .empty button", "Add a model");
    await window.click(".model-form button", "Anthropic");
    await window.fill(labelled("Address"), model.url);
    assert.equal(model.seen.length, 0, "nothing is contacted unasked");
    await window.click(".model-form button", "List its models");
    await window.find(".model-outcome", "needs a key");
    await window.type(labelled("Key"), key);
    await window.click(".model-form button", "List its models");
    await choose(window, ".model-form [aria-haspopup]:not([data-select])", "scripted-large");
    await window.click(".dialog button", "Test");
    await window.find(".model-outcome", "It answers: ready");
    await window.click(".dialog button", "Save and use");
    await window.find(".chat-composer", `go to ${new URL(model.url).host}, on this machine`);
    assert.ok(!readFileSync(join(window.home, "models.json"), "utf8").includes(key));

    await say(window, "Show me the Little Dipper");
    await answered(window, "Here it is.");
    assert.deepEqual(
      model.seen.at(-1).body.tools.map(({ name }) => name),
      ["get_coffee_place_card"],
    );
    const rate = async () => {
      await window.click(labelled("5 of 5 stars"));
      await window.find("#remark", "Out of this world");
    };
    await inApp(window, rate, CARD);
    await window.find(".chat-app-context", "The Little Dipper: 5 stars");
    await say(window, "What did I give it?");
    await answered(window, "Five stars!");
    assert.match(lastRequest(model), /The Little Dipper: 5 stars.*What did I give it\?/);

    await openMessage(window, "is:model", "step 3");
    await window.find(".step-tokens", "75% cached120");
    await window.find(".step-changes", "only an app may call): rate_place, set_favourite_drink");
    await window.click(".chat-call-row button.row", "get_coffee_place_card");
    await window.find(".message h2", "tools/call get_coffee_place_card");
    await openTab(window, "Apps");
    await window.find(".app-gallery");
    await openTab(window, "Chat");
    await inApp(window, () => window.find('[value="5"]:checked'), CARD);

    await window.restart();
    await openTab(window, "Chat");
    await answered(window, "Five stars!");
    const requests = model.seen.length;
    await window.click(".chat-app-closed button", "Show the app");
    await inApp(window, () => window.find("h1", "The Little Dipper"), CARD);
    assert.equal(model.seen.length, requests);
  },
);

chatTest(
  "a tool that may write is refused, edited, and allowed for one chat",
  { servers: { orders: ORDERS } },
  async (window, model) => {
    const ask = async (id, answer) => {
      model.script.push(calling("cancel_order", { id }), { text: answer });
      await say(window, `Cancel order ${id}`);
    };
    await ask(1, "Left alone.");
    await window.click(".chat-consent button", "Refuse");
    await answered(window, "Left alone.");
    assert.match(lastRequest(model), /The user refused this call/);

    await ask(2, "Another one, then.");
    await window.click(".chat-consent button", "Edit");
    await window.fill(".chat-consent .cm-content", '{"id":12345678901234567890}');
    await until("the edit to be kept", async () =>
      JSON.stringify(await rpc(window, "view_state", {})).includes("12345678901234567890}"),
    );
    await window.reload();
    await window.find(".chat-consent .cm-content", "12345678901234567890");
    await window.click(".chat-consent button", "Run");
    await answered(window, "Another one, then.");
    assert.match(lastRequest(model), /Cancelled \{\\"id\\":12345678901234567890\}.*The user changed the arguments/);

    await ask(3, "Third.");
    await window.click(".chat-consent button", "Allow in this chat");
    await answered(window, "Third.");
    await ask(4, "Fourth.");
    await answered(window, "Fourth.");
    assert.equal(lastRequest(model).match(/Cancelled/g).length, 3);

    await window.click(labelled("New chat"));
    await window.gone(".chat-bubble");
    await ask(5, "Not run.");
    await window.find(".chat-consent");
    await window.restart();
    await openTab(window, "Chat");
    await window.find('.chat-call[data-status="stopped"]', "cancel_order");
    await window.click(".chat-step button", "Go on");
    await answered(window, "Not run.");
    assert.match(lastRequest(model), /The call was not run/);
    await window.click(labelled("Earlier chats"));
    await window.click(".chat-list button", "Cancel order 1");
    await answered(window, "Fourth.");
  },
);

chatTest(
  "a turn is stopped, retried and edited, and a failure loses nothing",
  { servers: { orders: ORDERS } },
  async (window, model) => {
    model.script.push({ text: "The first half of an answer, and then its second half.", holds: true });
    await say(window, "First question");
    await window.find(".chat-answer", "The first half");
    await window.reload();
    await window.find(".chat-answer", "The first half");
    await window.click(".chat-composer button", "Stop");
    await window.find('.chat-step[data-status="stopped"]');

    const limited = { status: 429, error: { message: "Slow down" }, headers: { "retry-after-ms": "5" } };
    const refusal = { status: 400, error: { message: "Invalid schema", param: "tools[1].function.parameters" } };
    const hostile =
      '**Bold** <img src=x onerror="document.title=1"> ![a](http://127.0.0.1:9/a.png) [b](javascript:alert(1))';
    model.script.push(limited, refusal, { text: hostile });
    await window.click(labelled("Retry"));
    await window.find(".chat-note", "Retry 1 of 3");
    await window.find(".chat .problem", "refuses the definition of the tool cancel_order");
    await window.click(".chat .problem button", "Leave it out and retry");
    await answered(window, "<img src=x");
    await window.find(".chat-answer strong", "Bold");
    assert.equal(await window.count(".chat-answer :is(img, a, script)"), 0);
    assert.ok(!model.seen.at(-1).raw.includes("cancel_order") && !model.seen.at(-1).raw.includes("first half"));

    await window.click(labelled("Prompt and options"));
    await window.type(labelled("System prompt"), "Be brief.", Key.ESCAPE);
    await window.gone(".popover");
    model.script.push(calling("hang"), calling("find_order", { id: 4 }), { text: "It has shipped." });
    await window.click(labelled("Edit this message"));
    await window.fill(labelled("Edited message"), "Second question");
    await window.press(Key.ENTER);
    await window.find('.chat-call[data-status="running"]', "hang");
    await window.click(".server-row > .row", "orders");
    await window.click(".server-pane button", "Restart");
    await answered(window, "It has shipped.");
    assert.match(lastRequest(model), /Be brief\..*Second question.*The call failed.*shipped/);
    assert.ok(!lastRequest(model).includes("First question"));
    await openTab(window, "Findings");
    await window.find(".pane", "refused-schema");
  },
);

chatTest(
  "a secret stays masked and consent lapses when the server is edited, and Disconnect ends a turn",
  { servers: { orders: ORDERS } },
  async (window, model) => {
    const password = "made-up-pw-55qqx";
    model.script.push(calling("cancel_order", { password }), { text: "Cancelled." });
    await say(window, "Cancel it");
    await window.click(".chat-consent button", "Allow in this chat");
    await answered(window, "Cancelled.");

    const [{ id }] = await rpc(window, "servers", {});
    const profile = { ...ORDERS, args: [...ORDERS.args, "--production"] };
    await rpc(window, "server_save", { server: id, name: "live", profile, secret: [] });
    await rpc(window, "server_connect", { server: id });
    model.script.push(calling("cancel_order", { id: 2 }));
    await say(window, "And the next");
    await window.find(".chat-consent");
    await rpc(window, "server_disconnect", { server: id });
    await window.find('.chat[data-running="false"] .chat-call[data-status="stopped"]', "was not run");

    const [file] = readdirSync(join(window.home, "chats")).filter((name) => name.endsWith(".json"));
    const kept = readFileSync(join(window.home, "chats", file), "utf8");
    assert.ok(kept.includes("And the next") && !kept.includes(password));
  },
);

const twoServers = { servers: { one: appServer("one"), two: appServer("two") }, api: "responses" };
chatTest("each call has its own app, and an app's message becomes a turn", twoServers, async (window, model) => {
  const calls = ["one__puppet", "one__puppet", "two__puppet"].map((name) => ({ name }));
  model.script.push({ calls }, { text: "Three apps." }, { text: "Hello, app." });
  await say(window, "Open them");
  const foot = () => window.run(() => document.querySelector(".chat-consent").getBoundingClientRect().bottom);
  await window.click(".chat-consent button", "Allow in this chat");
  await window.find(".chat-consent", "two");
  const footBeforeApps = await foot();
  await until("two apps", async () => (await window.count(CARD)) === 2);
  assert.ok(Math.abs((await foot()) - footBeforeApps) < 1, "apps that load above a question do not move it");
  await window.click(".chat-consent button", "Allow in this chat");
  await answered(window, "Three apps.");
  await until("three apps", async () => (await window.count(CARD)) === 3);
  const message = { role: "user", content: [{ type: "text", text: "From the third app" }] };
  await inApp(
    window,
    () => window.run((params) => ask("ui/message", params), message),
    `.chat-call:nth-child(3) ${CARD}`,
  );
  await answered(window, "Hello, app.");
  assert.match(JSON.stringify(model.seen.at(-1).body.input.at(-1)), /"user".*From the third app/);
  await window.find(".chat-user", "from the app");
});

const looks = { servers: { looks: appServer("looks") } };
chatTest("the app of a call that ran unasked writes only with consent", looks, async (window, model) => {
  const answers = () => inApp(window, () => window.run(() => answers), CARD);
  model.script.push(calling("peek"), { text: "Have a look." });
  await say(window, "Show it");
  await answered(window, "Have a look.");
  // Its three calls come at once and share a question, which may name any of them.
  await window.find(".app-consent", 'note {"text":');
  await window.click(".app-consent button", "Decline");
  assert.deepEqual(
    (await answers()).map(({ error }) => error.message),
    Array(3).fill("The user has not allowed this call"),
  );

  await window.restart();
  await openTab(window, "Chat");
  await window.click(".chat-app-closed button", "Show the app");
  await window.click(".app-consent button:enabled", "Allow");
  assert.deepEqual(
    (await answers()).map(({ result }) => result.content[0].text),
    Array(3).fill("looks ran note"),
  );
  await inApp(window, () => window.run(() => void ask("tools/call", { name: "add_tool", arguments: {} })), CARD);
  await window.find(".app-consent", "add_tool {}");
});

const asking = { servers: { asking: fixture("asking-server.mjs", "stdio") } };
chatTest("a server asks the user and then the model, in the middle of a chat", asking, async (window, model) => {
  model.script.push(calling("twice"), { text: "Mizar" }, { text: "All done." });
  await say(window, "Book it");
  await window.click(".chat-consent button", "Run");
  await window.type(`.question ${labelled("name")}`, "Ada");
  await window.click(".question .button.primary");
  await window.find(".question-turns", "Name a star");
  assert.equal(model.seen.length, 1, "the request waits until the user has seen it");
  await window.run(() => {
    globalThis.editorHeights = new Set();
    const measure = () => {
      for (const editor of document.querySelectorAll(".json-editor")) editorHeights.add(editor.offsetHeight);
    };
    new MutationObserver(measure).observe(document.body, { childList: true, subtree: true });
  });
  await window.click(".question button", "Ask local");
  await window.find(".question .cm-content", "Mizar");
  assert.equal(await window.run(() => editorHeights.size), 1, "Send stays where it is while the editor loads");
  await window.click(".question .button.primary", "Send");
  await answered(window, "All done.");
  assert.match(lastRequest(model), /then accept Mizar/);
});

chatTest(
  "Ctrl Enter sends the message, and runs no form that is beside the chat or covered",
  { servers: { orders: ORDERS } },
  async (window, model) => {
    await openItem(window, "cancel_order");
    model.script.push({ text: "Hello." });
    await window.click(labelled("Message"));
    await window.type(labelled("Message"), "Hi");
    await window.press(Key.ENTER, Key.CONTROL);
    await answered(window, "Hello.");
    await window.click(labelled("Maximise view"));
    await window.click(labelled("Search items"));
    await window.press(Key.ENTER, Key.CONTROL);
    await window.click(labelled("Restore view"));
    assert.deepEqual(await rpc(window, "calls", {}), []);
  },
);
