import assert from "node:assert/strict";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { environment, MERAK } from "./agent-helpers.mjs";
import { everything, openItem, openMessage, target, windowTest } from "./harness/index.mjs";
import { places, rpc } from "./sky-helpers.mjs";

windowTest("a host's conversation arrives through the tap", {}, async (window, t) => {
  const host = new Client({ name: "host", version: "1.0.0" });
  const args = ["tap", "--name", "everything", ...target(everything())];
  await host.connect(
    new StdioClientTransport({ command: MERAK, args, env: environment(window.home), stderr: "ignore" }),
  );
  t.after(() => host.close());
  await host.listTools();

  await t.test("live, with its sky and costs", async () => {
    await window.find(".server-row", "everything (tap)");
    await window.find(".server-row .tokens");
    assert.ok((await places(window)).has("echo"));
    await host.callTool({ name: "echo", arguments: { message: "through the tap" } });
    await openMessage(window, "method:tools/call", "echo");
    await window.find(".detail", "Echo: through the tap");
  });

  await t.test("read-only", async () => {
    await window.click(".server-row > .row", "everything (tap)");
    await window.find(".server-pane .badge", "watching");
    await openItem(window, "echo");
    await window.find(".detail", "Merak only watches everything (tap)");
    assert.equal(await window.count(".detail .button.primary"), 0);
  });

  await t.test("found later, and opened from its export", async () => {
    await host.close();
    await window.restart();
    await window.click(".capture-row", "everything (tap)");
    await openMessage(window, "method:tools/call", "echo");
    const [{ captures }] = await rpc(window, "captures");
    const path = join(window.folder, "shared.jsonl");
    await rpc(window, "capture_export", { id: captures[0].id, path });
    await rpc(window, "timeline_show", { captures: null });
    await rpc(window, "capture_remove", { id: captures[0].id });
    await window.restart([path]);
    await openMessage(window, "method:tools/call", "echo");
    await window.find(".detail", "Echo: through the tap");
    await window.find(".server-row .tokens");
  });
});
