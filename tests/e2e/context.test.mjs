import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { filesystem, until, windowTest } from "./harness/index.mjs";
import { call, choose, connect, tracker } from "./sky-helpers.mjs";

const servers = (window) => ({ servers: { files: filesystem(window.folder), tracker } });

windowTest("the Context view maps what definitions cost, and lists look-alikes", servers, async (window) => {
  await connect(window, "files");
  await window.find(".server-row .tokens", "1.7k");
  await window.click(".context-gauge", "1.7k / 200k");
  await window.find(".context-figure.up-front", "1,664before the first word · 0.8%");
  await choose(window, "Window", "8k tokens");
  await window.find(".context-figure.left", "6,336");

  await until("a tile for each tool", async () => (await window.count(".treemap-tile")) === 14);
  const areaPerToken = await window.run(() =>
    [...document.querySelectorAll(".treemap-tile")].map(
      (tile) => (tile.offsetWidth * tile.offsetHeight) / Number(tile.title.match(/: (\d+) tokens/)[1]),
    ),
  );
  assert.ok(Math.max(...areaPerToken) / Math.min(...areaPerToken) < 1.1, String(areaPerToken));
  await window.click('.treemap-tile[title^="edit_file"]');
  await window.find(".detail-title", "edit_file");

  await window.find(".look-alikes li", "read_fileandread_text_file");
  await connect(window, "tracker");
  await window.find(".equal-names li", "write_fileonfilestracker");
});

windowTest("a result's cost shows under the form, in its row and in the Context view", servers, async (window) => {
  const path = join(window.folder, "orders.json");
  const text = JSON.stringify(
    Array.from({ length: 8 }, (_, id) => ({ id, note: "left at the side door" })),
    null,
    2,
  );
  writeFileSync(path, text);
  const tokens = countTokens(text) + countTokens(JSON.stringify({ content: text }));

  await connect(window, "files");
  await window.click(".server-row", "files");
  await window.click(".item-row", "read_text_file");
  await call(window, "files", "read_text_file", { path });
  await window.find(".result-cost", `${tokens} tok`);
  await window.find(".timeline-row .tokens", String(tokens));
  await window.click(".timeline-row:has(.timeline-start) .timeline-fold");
  await window.find(".timeline-row .tokens", "1.7k");

  await window.click(".token-breakdown summary");
  await window.find(".token-shares", "indentation");
  await window.find(".token-paths li:first-child", "$[*].note×8");
  await window.find(".token-breakdown", `${countTokens(text)} tokens of text repeat structuredContent`);

  await window.click(".tab", "Context");
  await window.find(".context-figure.added", `${tokens}added since by 1 result`);
  await choose(window, "Map", "results");
  await window.find('.treemap-tile[title^="read_text_file ×1"]');
});
