import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { BINARIES, filesystem, Key, labelled, openMessage, until, windowTest } from "./harness/index.mjs";
import { call, connect } from "./sky-helpers.mjs";

const MERAK = join(BINARIES, "merak");
const job = (n) => ({ job: `j${n}`, level: n === 70 ? "ERROR" : "INFO", note: n === 70 ? "lease lost" : "done" });
const JOBS = JSON.stringify(
  Array.from({ length: 200 }, (_, n) => job(n)),
  null,
  2,
);

function temporaryHome(t) {
  const home = mkdtempSync(join(tmpdir(), "merak-compress-"));
  t.after(() => rmSync(home, { recursive: true }));
  return home;
}

test("a real run of node --test keeps its failure, the place and the totals", (t) => {
  const home = temporaryHome(t);
  const file = join(home, "cart.test.mjs");
  const imports = 'import assert from "node:assert"; import { test } from "node:test";';
  writeFileSync(file, `${imports}\nfor (let n = 0; n < 500; n++)\n  test("sums " + n, () => assert.notEqual(n, 321));`);
  for (const reporter of ["tap", "spec"]) {
    const { stdout } = spawnSync(process.execPath, ["--test", `--test-reporter=${reporter}`, file], { env: {} });
    const run = execFileSync(MERAK, ["compress", "--json"], { input: stdout, env: { MERAK_HOME: home } });
    const { compressed, savings_percent } = JSON.parse(run);
    for (const part of ["321 != 321", "cart.test.mjs:3:", "pass 499", "fail 1"])
      assert.ok(compressed.includes(part), part);
    assert.ok(savings_percent > 90, compressed);
  }
});

test("the official client gets Headroom's fields from the server, with true counts", async (t) => {
  const client = new Client({ name: "test", version: "1" });
  const env = { MERAK_HOME: temporaryHome(t) };
  await client.connect(new StdioClientTransport({ command: MERAK, args: ["serve", "compress"], env }));
  t.after(() => client.close());
  const use = async (name, values) => JSON.parse((await client.callTool({ name, arguments: values })).content[0].text);

  const result = await use("headroom_compress", { content: JOBS });
  const [before, after] = [countTokens(JOBS), countTokens(result.compressed)];
  assert.deepEqual(
    [result.original_tokens, result.compressed_tokens, result.tokens_saved, result.transforms],
    [before, after, before - after, ["table"]],
  );
  assert.deepEqual(await use("headroom_retrieve", { hash: result.hash }), {
    hash: result.hash,
    source: "local",
    original_content: JOBS,
    original_item_count: 200,
    compressed_item_count: 5,
    retrieval_count: 1,
  });
  const stats = await use("headroom_stats", {});
  assert.deepEqual(
    [stats.compressions, stats.retrievals, stats.total_tokens_saved, stats.recent_events.map(({ type }) => type)],
    [1, 1, before - after, ["compress", "retrieve"]],
  );
});

const servers = (window) => ({ servers: { files: filesystem(window.folder) } });

windowTest(
  "a result stands beside its compressed form, under the form and on the timeline",
  servers,
  async (window) => {
    const path = join(window.folder, "jobs.json");
    writeFileSync(path, JOBS);
    await connect(window, "files");
    await window.click(".server-row", "files");
    await window.click(".item-row", "read_text_file");
    await call(window, "files", "read_text_file", { path });
    await window.find(".compressed-row", "% saved");
    await window.click(".compressed-row button", "Compare");

    const sides = () => window.texts(".compare-side .text-slice");
    await window.find(".compare-gap", "Left out 195 rows");
    const [original, compressed, ...structured] = await sides();
    assert.equal(original, JOBS);
    assert.ok(compressed.includes("j70,ERROR,lease lost"));
    const before = countTokens(original) + countTokens(structured[0]);
    const saved = before - countTokens(compressed) - countTokens(structured[1]);
    await window.find(
      ".compare-saving",
      `${saved.toLocaleString("en-US")} of ${before.toLocaleString("en-US")} tokens`,
    );

    await window.click(".dialog .segment", "Lossless");
    await window.find(".compare-part", "Nothing was left out");
    await window.click(".dialog .segment", "Budget");
    await window.fill(labelled("Token budget"), "lots");
    await window.find(".dialog [role=alert]", "whole number");
    await window.fill(labelled("Token budget"), "80");
    await until("the budget to hold", async () => countTokens((await sides())[1]) <= 80);
    await window.press(Key.ESCAPE);
    await window.gone(".dialog");

    await openMessage(window, "read_text_file", "tools/call");
    await window.find(".message .compressed-row", "% saved");
  },
);
