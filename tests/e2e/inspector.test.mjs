import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  addServer,
  connect,
  connected,
  field,
  filesystem,
  httpFixture,
  labelled,
  openItem,
  openMessage,
  openTab,
  run,
  until,
  windowTest,
} from "./harness/index.mjs";

windowTest("two official servers at once, from their forms to raw bytes and across a restart", {}, async (window) => {
  const folder = join(window.folder, "my files");
  const note = join(folder, "note.txt");
  mkdirSync(folder);
  writeFileSync(note, "a line from the disk");
  const url = await httpFixture(window, "everything.mjs", "streamableHttp");

  await window.find(".welcome", "Add a server");
  await addServer(window, `node "${filesystem(folder).args.join('" "')}"`, "files");
  await addServer(window, url, "everything");
  await connected(window, "files");
  await connected(window, "everything");

  await openItem(window, "echo");
  await window.type(field("message"), "over http");
  await run(window);
  await window.find(".result-body", "Echo: over http");

  await window.click(".server-row > .row", "files");
  await openItem(window, "read_text_file");
  await window.type(field("path"), note);
  await run(window);
  await window.find(".result-body", "a line from the disk");

  async function findBothExchanges() {
    await openMessage(window, "server:files method:tools/call", "read_text_file");
    await openTab(window, "Raw bytes");
    await window.find(".message .text-view", `"arguments":{"path":${JSON.stringify(note)}}`);
    await window.find(".message .text-view", '"text":"a line from the disk"');

    await openMessage(window, "server:everything method:tools/call", "echo");
    await window.find(".message .text-view", '"arguments":{"message":"over http"}');
    await window.find(".message .text-view", "mcp-session-id: ");
    await window.find(".message .text-view", "content-type: text/event-stream");
    await window.find(".message .text-view", "event: message\n");
    await window.find(".message .text-view", '"text":"Echo: over http"');
  }
  await findBothExchanges();

  await window.restart();
  await window.find(".server-row", "everything");
  assert.deepEqual((await window.texts('.server-row[data-state="idle"]')).sort(), ["everything", "files"]);
  await window.find(".timeline", "No messages yet");
  await window.click(".capture-row");
  await findBothExchanges();

  await window.click("button", "Back to live");
  await connect(window, "files");
  await window.find(".item-row", "read_text_file");

  await window.click("button", "Manage");
  await window.click(labelled("Pin, so that it is never pruned"));
  await window.find(labelled("Unpin"));
  const captures = await window.count(".capture-files > li");
  await window.click(`.capture-files ${labelled("Delete")}:enabled`);
  await window.click("footer button", "Delete");
  await window.gone(".dialog", "Delete this capture");
  await window.find(".capture-files");
  await until("one capture fewer", async () => (await window.count(".capture-files > li")) === captures - 1);
});
