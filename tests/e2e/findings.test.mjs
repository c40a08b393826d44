import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  BINARIES,
  connect,
  fixture,
  labelled,
  openItem,
  openMessage,
  openTab,
  run,
  target,
  until,
  windowTest,
} from "./harness/index.mjs";

const tool = (name, description, properties = {}, more = {}) => ({
  name,
  description,
  inputSchema: { type: "object", properties },
  annotations: { readOnlyHint: true },
  ...more,
});
const COUNT = { type: "object", properties: { count: { type: "integer" } }, required: ["count"] };
const search = (tags) => tool("search_orders", "Finds orders by customer, date or tag.", { tags });
const SOUND = [
  tool("count_stock", "Counts what is left of a product.", {}, { outputSchema: COUNT }),
  tool("track_parcel", "Tells where a shipment is."),
];
const FIRST = {
  tools: [search({ type: "array" }), tool("orders.refund", "Pays a customer back."), ...SOUND],
  results: { count_stock: { content: [], structuredContent: { count: "12" } } },
};
const MENDED = {
  tools: [search({ type: "array", items: { type: "string" } }), tool("refund", "Pays a customer back."), ...SOUND],
};

const offerFile = (window) => join(window.folder, "offer.json");
const offer = (window, what) => writeFileSync(offerFile(window), JSON.stringify(what));
const card = (rule) => `.rule-card[data-rule="${rule}"]`;
const verdict = (window, host, verdict) => window.find(`.host-verdict[data-verdict="${verdict}"]`, host);

function servers(window) {
  offer(window, FIRST);
  // A busy machine can make any start slow.
  return { servers: { shop: { ...fixture("listed-server.mjs", offerFile(window)), mutedRules: ["slow-answer"] } } };
}

windowTest("findings show live, lead to their place, can be muted, and go when mended", servers, async (window) => {
  await openTab(window, "Findings");
  await window.find(".empty", "Nothing to check yet");
  await connect(window, "shop");
  await window.find(card("tool-name"), "orders.refund");
  await window.find(card("schema-feature"), "inputSchema.properties.tags");
  await window.find("[role=tab] .badge.tone-warning", "2");
  await verdict(window, "VS Code", "fails");
  await verdict(window, "Windsurf", "fits");
  await until("two marks", async () => (await window.count(".item-row .row-mark")) === 2);

  await window.click(".host-verdict", "VS Code");
  await window.gone(card("tool-name"));
  await window.click(".host-verdict", "VS Code");

  await openItem(window, "count_stock");
  await run(window);
  await window.find(".item-findings", "output-schema");
  await run(window);
  await window.find(`${card("output-schema")} .found-count`, "2 times");
  await window.fill(labelled("Filter"), "tools/");
  await window.find(".timeline-row .row-mark", "output-schema");
  await verdict(window, "TypeScript SDK", "fails");
  await window.click(`${card("output-schema")} .found-place`, "result.structuredContent.count");
  await window.find(".message .finding", '"12" is not of type "integer"');

  await openTab(window, "Sky");
  await window.find(".sky-legend", "finding");
  await openTab(window, "Findings");

  await window.click(labelled("Mute tool-name"));
  await window.gone(card("tool-name"));
  await verdict(window, "Claude API", "unsure");
  await until("the mark to go", async () => (await window.count(".item-row .row-mark")) === 2);
  const saved = JSON.parse(readFileSync(join(window.home, "profiles.json"), "utf8"));
  assert.deepEqual(saved.mcpServers.shop.mutedRules, ["slow-answer", "tool-name"]);
  await window.click(labelled("Unmute tool-name"));
  await window.find(card("tool-name"));

  offer(window, MENDED);
  await window.click(".server-row > .row", "shop");
  await window.click(".server-pane button", "Restart");
  await window.find(".findings-view .empty", "Nothing but what is muted");
  await window.find(".changes-since", "3 changes · 2 breaking");
  await window.find('.change[data-change="removed"]', "seems to be refund now");
  await verdict(window, "VS Code", "fits");

  offer(window, FIRST);
  await window.restart();
  await connect(window, "shop");
  await openTab(window, "Findings");
  await window.find('.change[data-change="added"]', "orders.refund");

  // Another program's conversation gets its findings too. With no input, the tap ends by itself.
  const tapped = target(fixture("faulty-server.mjs", "noisy"));
  const env = { ...process.env, MERAK_HOME: window.home };
  spawnSync(join(BINARIES, "merak"), ["tap", "--name", "loud", ...tapped], { env });
  await window.click(".findings-server", "loud (tap)");
  await window.find(`${card("stdout-noise")} .found-count`, "3 times");
  await window.click(labelled("Mute stdout-noise"));
  await window.find(".muted-rules", "stdout-noise");

  // And so does an earlier capture.
  const capture = join(window.folder, "earlier.merak");
  spawnSync(
    join(BINARIES, "merak"),
    ["list", "tools", "--capture", capture, ...target(fixture("faulty-server.mjs", "bad-item"))],
    { env },
  );
  await window.restart([capture]);
  await openTab(window, "Findings");
  await window.find(card("bad-list-item"), "inputSchema is missing");
  await window.find(".timeline-row .row-mark", "bad-list-item");
});

const parcels = { servers: { parcels: { ...fixture("verdicts/server.mjs", "no-ping"), mutedRules: ["slow-answer"] } } };

windowTest("one click probes the server, says what was tested, and a restart forgets it", parcels, async (window) => {
  await connect(window, "parcels");
  await openTab(window, "Findings");
  await verdict(window, "Codex", "fits");
  await window.click(".checks .disclosure", "not run");
  await window.find('.check-list [data-outcome="notRun"]', "refused-ping");

  await window.click(".check-start", "Check");
  await window.find(card("refused-ping"), "The server refused ping");
  await window.find('.check-list [data-outcome="passed"]', "refused an unknown method");
  await window.find('.check-list [data-outcome="notRun"]', "No tool was called");
  await verdict(window, "Codex", "unsure");

  await window.click(".host-verdict", "Codex");
  await window.click(".check-start", "Check as Codex");
  await window.find('.check-list [data-outcome="passed"]', "which Codex does not pass on");
  await window.click(".checks .disclosure");
  await window.click(`${card("refused-ping")} .found-place`);
  await window.find(".message .finding", "refused ping");

  await window.click(".server-row > .row", "parcels");
  await window.click(".server-pane button", "Restart");
  await window.gone(card("refused-ping"));
});

function serverWithManyFindings(window) {
  offer(window, { tools: Array.from({ length: 70 }, (_, number) => ({ name: `broken${number}` })) });
  const mutedRules = [
    "slow-answer",
    "missing-description",
    "missing-annotations",
    "look-alike-tools",
    "rust-sdk-models",
  ];
  return { servers: { shop: { ...fixture("listed-server.mjs", offerFile(window)), mutedRules } } };
}

windowTest("a message with more findings than are listed counts the rest", serverWithManyFindings, async (window) => {
  await connect(window, "shop");
  await openMessage(window, "method:tools/list", "tools/list");
  await window.find(".timeline-row .row-mark", "bad-list-item +69");
  await window.click(".message button", "more findings");
  await window.find(".message", "And 20 more findings.");
  assert.equal(await window.count(".message .finding"), 50);
});
