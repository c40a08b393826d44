// A day's work on a server that fails: what the timeline and the right pane show, and what can be done from there.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import getPort from "get-port";
import { environment, MERAK } from "./agent-helpers.mjs";
import {
  acceptSuggestedFiles,
  addServer,
  choose,
  connect,
  connected,
  field,
  filterTimeline,
  fixture,
  Key,
  labelled,
  openItem,
  openTab,
  pasted,
  rpc,
  run,
  savedProfiles,
  until,
  windowTest,
} from "./harness/index.mjs";

const KEY = "Zq9x7Lm2Vb8Kd4Tn6Rw1";
const tracker = (...args) => fixture("tracker-server.mjs", ...args);
const merak = (window, ...args) => promisify(execFile)(MERAK, args, { env: environment(window.home) });
const box = (window, selector) =>
  window.run((selector) => document.querySelector(selector).getBoundingClientRect().toJSON(), selector);

function project(window) {
  const folder = join(window.folder, "tracker");
  mkdirSync(folder, { recursive: true });
  return folder;
}

/** Saves with a pause, as a person does. A file that changes during a call may be the server's own. */
async function savePlan(window, plan) {
  await window.driver.sleep(1000);
  writeFileSync(join(project(window), "plan"), plan);
}

async function getIssue(window, id, state) {
  await openItem(window, "get_issue");
  await window.fill(field("issue_id"), id);
  await run(window, state);
}

/** WebKitWebDriver never lets go of the right button, so the event is made here. Says whether the browser's menu opens. */
async function rightClick(window, selector, text) {
  const click = (element) => {
    const { x, y } = element.getBoundingClientRect();
    return element.dispatchEvent(
      new MouseEvent("contextmenu", { bubbles: true, cancelable: true, clientX: x + 200, clientY: y + 9 }),
    );
  };
  return window.run(click, await window.find(selector, text));
}

async function fromRowMenu(window, row, action) {
  await rightClick(window, ".timeline-row", row);
  await window.click(".menu-item", action);
  await window.gone(".popover");
}

const onStdio = (window) => ({
  servers: { tracker: { ...tracker(), cwd: project(window), watchFolder: project(window), env: { API_KEY: KEY } } },
});

windowTest("a server is debugged from the timeline", onStdio, async (window, t) => {
  const lines = () => window.texts(".timeline-row .timeline-message");
  const showsLines = (count) => until(`${count} lines`, async () => (await lines()).length === count);

  await t.test("a start is one line under the headers, and unfolds from the keyboard", async () => {
    await connect(window, "tracker");
    await window.find(".server-row .tokens", " tok");
    await window.click(".timeline-start", "started · 6 messages");
    await showsLines(1);
    assert.match((await window.texts(".timeline-columns"))[0], /^TimeServerMessageTookSizeTokens/);
    await window.press(Key.ARROW_RIGHT);
    await window.find('.timeline-row[data-depth="1"]', "not supported, so Merak starts with initialize");
    await window.press(Key.ARROW_LEFT);
    await showsLines(1);
  });

  await t.test("a field offers what an earlier result held under its name, and ticks keep their order", async () => {
    await openItem(window, "list_issues");
    for (const label of ["urgent", "bug"]) await window.click(".field-choices .checkbox", label);
    await window.find(".item-preview", '{"labels":["urgent","bug"]}');
    await run(window);
    await openItem(window, "get_issue");
    await choose(window, labelled("Earlier values for issue_id"), "ACME-7");
    await run(window);
    await window.find(".result-body", "Export is slow");
  });

  await t.test("a traceback shows under the result, and is one row under its call", async () => {
    await getIssue(window, "ACME-9", "tool error");
    await window.find(
      ".result-body .stderr",
      "\n    return ISSUES[issue_id]\nKeyError: 'ACME-9' with [masked:API_KEY]",
    );
    await window.find('.timeline-row[data-depth="1"]', "stderr, 4 lines: KeyError: 'ACME-9'");
    await showsLines(5);
    await window.click('.timeline-row[data-depth="1"] .timeline-fold');
    await window.find('.timeline-row[data-depth="2"]', "    return ISSUES");
    await window.click('.timeline-row[data-depth="1"] .timeline-fold');
    await showsLines(5);
  });

  await t.test("Message has the reply first, and stays beside a maximised timeline", async () => {
    await window.click(labelled("Maximise timeline"));
    await window.click(".timeline-row", "No issue ACME-9");
    await window.find(".message .document-card:first-child", '"isError": true');
    await window.find(".message .document-card:nth-child(2)", "KeyError");
    const [rows, message] = [await box(window, ".timeline-rows"), await box(window, ".message")];
    assert.ok(rows.left === 0 && rows.right <= message.left && message.width > 300);
    await window.click(".message button", "Edit and resend");
    await window.click(labelled("Restore timeline"));
  });

  await t.test("a row's menu copies, compares, saves, sends again and filters", async () => {
    assert.deepEqual([await rightClick(window, ".brand"), await rightClick(window, labelled("Filter"))], [false, true]);
    await fromRowMenu(window, "No issue ACME-9", "Copy as a command");
    assert.equal(await pasted(window), `merak call get_issue --args '{"issue_id":"ACME-9"}' --server tracker`);
    await fromRowMenu(window, "No issue ACME-9", "Copy the reply");
    assert.equal(JSON.parse(await pasted(window)).result.isError, true);

    await fromRowMenu(window, "No issue ACME-9", "Compare with another");
    await window.click(".timeline-row", "get_issue ACME-7");
    await window.find('.message .result-line[data-change="removed"]', "No issue ACME-9");
    await window.click(".message button", "Stop comparing");

    await fromRowMenu(window, "No issue ACME-9", "Save as a test");
    const [{ call }] = await until(
      "the saved call",
      async () => (await rpc(window, "saved_calls")).length && rpc(window, "saved_calls"),
    );
    assert.deepEqual([call.arguments, call.expect.mustFail], ['{"issue_id":"ACME-9"}', true]);

    await fromRowMenu(window, "get_issue ACME-7", "Send again");
    await window.find(".send .result-body", "Export is slow");
    await window.click(".timeline-row", "get_issue ACME-7");
    await window.press(Key.ENTER);
    await window.click(".menu-item", "Filter by name:get_issue");
    await showsLines(3);
  });

  await t.test("the summary counts the calls in the filter", async () => {
    await window.click(labelled("Sum up the calls"));
    await window.find(".timeline-summary .tokens");
    assert.deepEqual((await window.texts(".timeline-summary td")).slice(0, 4), ["get_issue", "tracker", "3", "1"]);
    assert.equal(await window.count(".timeline-summary tbody tr"), 1);
    await window.click(labelled("Show the rows"));
  });

  await t.test("the selected row, or all in the filter, are shared without secrets", async () => {
    await acceptSuggestedFiles(window);
    await fromRowMenu(window, "No issue ACME-9", "Share…");
    await window.find(".share pre", "To repeat it");
    await window.click(".dialog button", "Copy Markdown");
    const markdown = await pasted(window);
    assert.ok(
      markdown.includes("KeyError: 'ACME-9'") && !markdown.includes("ACME-7") && !markdown.includes(KEY),
      markdown,
    );
    await window.click(labelled("Share a bug"));
    await window.click(".segment", "All in the filter");
    await window.find(".share pre", "ACME-7");
    await window.click(".dialog button", "Save as HTML");
    await window.gone(".dialog");
    assert.equal(readFileSync(join(window.folder, "mcp-bug.html"), "utf8").match(/<details/g).length, 3);
  });

  await t.test(
    "a drag over the overview narrows the rows and traces them in the sky, and a click undoes it",
    async () => {
      await filterTimeline(window, "");
      await openTab(window, "Sky");
      const { rows, start, end } = await rpc(window, "timeline_page", {
        filter: "method:tools/call",
        offset: 0,
        limit: 9,
      });
      const { left, top, width } = await box(window, ".overview-lanes");
      const before = (index) => ({
        x: Math.round(left + (((rows[index - 1].time + rows[index].time) / 2 - start) / (end - start)) * width),
        y: Math.round(top + 20),
      });
      await window.driver.actions().move(before(1)).press().move(before(3)).release().perform();
      await window.find(".sky-note", "Tracing 2 calls");
      await showsLines(3);
      await window.click(".overview-lanes");
      await window.gone(".overview-stretch");
      await window.gone(".sky-note", "Tracing");
    },
  );

  await t.test("a save is one line that says why, and leaves the result the most room", async () => {
    await window.resize(1024, 700);
    await openItem(window, "list_issues");
    await run(window);
    await savePlan(window, "close_issue");
    await window.find(".timeline-start", "restarted: plan saved · 1 change in its lists");
    await window.find(".result-diff", "no change");
    await window.find(".compressed-row");
    const [form, result, figures] = await Promise.all(
      [".item-arguments", ".result-body", ".result-figures"].map((part) => box(window, part)),
    );
    assert.ok(
      result.height > form.height && result.height > 200 && figures.height < 50,
      JSON.stringify([form, result, figures]),
    );
    await window.resize(1440, 900);
  });

  await t.test("a bad filter says why once, and Ctrl F reaches it under a maximised view", async () => {
    await window.click(labelled("Maximise view"));
    await window.press("f", Key.CONTROL);
    await window.press("status:error");
    const error = await window.find(".filter-error", "Write is:error");
    await merak(window, "call", "list_issues", "--server", "tracker");
    await window.find(".overview-names", "tracker cli");
    assert.ok(await error.isDisplayed(), "it is the same element, so it never went");
  });

  await t.test("rows and captures of the command line say so, and a deleted capture goes off show", async () => {
    await filterTimeline(window, "from:cli");
    await window.find(".timeline-row", "tracker clistopped");
    await merak(window, "call", "get_issue", "issue_id=x", "--server", "tracker").catch(({ code }) =>
      assert.equal(code, 5),
    );
    const exported = join(window.folder, "shared.jsonl");
    await merak(window, "export", "last", exported);
    await merak(window, "log", exported);
    await window.click(".capture-row", "Imported: tracker");
    await window.find(".timeline-bar", "Back to live");
    await window.click(".capture-list button", "Manage");
    await window.find(".capture-files > li", "trackerclitools/call list_issues");
    const imported = await window.find(".capture-files > li", "importedtools/call get_issue1 error");
    await imported.findElement({ css: labelled("Delete") }).click();
    await window.click(".dialog .button.danger");
    await window.gone(".timeline-bar", "Back to live");
  });
});

windowTest("an HTTP server is started, broken and mended in the window", {}, async (window, t) => {
  const port = await getPort({ host: "127.0.0.1" });

  await t.test("a second command line gets none of the first one's variables", async () => {
    await window.click(labelled("Add: server"));
    await window.type(labelled("Command line or URL"), `API_KEY=${KEY} node other.js`);
    await window.click(labelled("Keep variable 1 secret"));
    await window.click(labelled("Command line or URL"));
    await window.press("a", Key.CONTROL);
    await window.press(`node ${tracker().args[0]} ${port}`);
    await until("the port", async () => (await window.value(labelled("Argument 2"))) === String(port));
    assert.equal(await window.count(labelled("Name of variable 1")), 0);
  });

  await t.test("its profile has a command and a URL, and its stderr shows as on stdio", async () => {
    await choose(window, '[data-select="Transport"]', "Streamable HTTP");
    await window.type(labelled("URL"), `http://127.0.0.1:${port}/mcp`);
    await window.type(labelled("Folder"), project(window));
    await window.fill(labelled("Name"), "tracker");
    await window.press(Key.ENTER);
    await connected(window, "tracker");
    assert.deepEqual(Object.keys(savedProfiles(window).tracker), ["type", "command", "args", "cwd", "url"]);
    await window.click(".server-pane .checkbox", "Restart on save");
    await window.find(labelled("Watched folder"));
    await getIssue(window, "ACME-9", "tool error");
    await window.find(".result-body .stderr", "KeyError: 'ACME-9'");
    await window.click(".result-status");
    await window.find(".message .document-card:first-child", "No issue ACME-9");
  });

  await t.test("the dialog of a saved call expects only what the same arguments gave", async () => {
    await openTab(window, "Tool");
    await window.press("s", Key.CONTROL);
    await window.find(".saved-dialog", "The last result had");
    await window.fill(".saved-dialog .cm-content", "1");
    await window.gone(".saved-dialog", "The last result had");
    await window.click(".dialog footer button", "Cancel");
  });

  await t.test("a save that breaks it says why, and the next one mends it", async () => {
    await savePlan(window, "broken");
    await window.find(".restart-note pre", "SyntaxError");
    await window.find('.timeline-row[data-depth="1"]', "stderr, 4 lines: SyntaxError");
    await savePlan(window, "close_issue");
    await window.find(".item-row", "close_issue");
  });

  await t.test("a crash shows its exit code", async () => {
    await openItem(window, "crash");
    await run(window, "failed");
    await window.find(".result-body", "MemoryError");
    await window.find('.server-row[data-state="failed"]', "exit 3");
    await window.click(".detail button", "Restart");
    await window.find(".timeline-start", "restarted: it had failed");
    await connected(window, "tracker");
  });

  await t.test("clearing the history asks first", async () => {
    await openTab(window, "History");
    await choose(window, ".history-row .button", "Clear the history");
    assert.equal(await window.count(".history-row"), 1);
    await window.click(".dialog .button.danger");
    await window.find(".result-body", "No calls yet");
  });

  await t.test("an edit that is saved without a restart says that it is not in use", async () => {
    await openTab(window, "Server");
    await window.find(".server-pane .facts", "every capability");
    await window.click(".server-pane button", "Edit");
    await window.type(labelled("Idle time-out in seconds"), "20");
    await window.click(".dialog footer button", "Save");
    await window.click(".server-outdated button", "Restart now");
    await window.find(".timeline-start", "restarted: its profile was changed");
    await window.gone(".server-outdated");
  });

  await t.test("a server that is added to a long list is in sight, and a URL alone is reconnected", async () => {
    const profile = { url: `http://127.0.0.1:${port}/mcp` };
    for (let n = 0; n < 20; n++) await rpc(window, "server_save", { name: `other ${n}`, profile, secret: [] });
    await addServer(window, `127.0.0.1:${port}/mcp`, "the last");
    await connected(window, "the last");
    await window.find(".server-pane button", "Reconnect");
    const [row, list] = [await box(window, '.server-row[aria-current="true"]'), await box(window, ".server-list ul")];
    assert.ok(row.top >= list.top && row.bottom <= list.bottom + 1);
  });
});
