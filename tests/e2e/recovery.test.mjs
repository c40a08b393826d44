// The window after mishaps: a dead page, a damaged file of its own, an incomplete capture, a script's many calls.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { environment, MERAK } from "./agent-helpers.mjs";
import { connect, connected, filterTimeline, fixture, rpc, TESTS, until, windowTest } from "./harness/index.mjs";

/** The processes of this test's own window that run `program`. Its data folder tells them from any other's. */
function processesOf(window, program) {
  const isOurs = (pid) => {
    try {
      const variables = readFileSync(`/proc/${pid}/environ`, "utf8").split("\0");
      return readlinkSync(`/proc/${pid}/exe`).endsWith(program) && variables.includes(`MERAK_HOME=${window.home}`);
    } catch {
      return false;
    }
  };
  return readdirSync("/proc").filter(isOurs).map(Number);
}

windowTest(
  "a page whose process is killed comes back",
  { servers: { one: fixture("faulty-server.mjs") } },
  async (window) => {
    const attach = await window.restartApart();
    await connect(window, "one");
    const [page] = processesOf(window, "WebKitWebProcess");
    process.kill(page, "SIGKILL");
    await until("a new process", () => processesOf(window, "WebKitWebProcess").some((pid) => pid !== page));
    await attach();
    await connected(window, "one");
    assert.match((await rpc(window, "notices"))[0].message, /was loaded again/);
  },
);

windowTest("a window.json that cannot be read is reported and left", {}, async (window, t) => {
  const path = join(window.home, "window.json");
  for (const [content, cause] of [
    ['{"version": 1, "page.theme": ', /window\.json.*damaged/],
    ["", /window\.json.*damaged/],
    ['{"version": 2, "place": [1, 2]}', /window\.json.*newer Merak/],
  ]) {
    await t.test(JSON.stringify(content), async () => {
      await window.quit();
      await until("the window to end", () => processesOf(window, "merak-desktop").length === 0);
      writeFileSync(path, content);
      await window.restart();
      assert.match((await rpc(window, "notices"))[0].message, cause);
      await window.run(() => window.__TAURI_INTERNALS__.invoke("preference_set", { key: "theme", value: "light" }));
      // Unlike the driver's kill, this lets the window save what it has.
      process.kill(processesOf(window, "merak-desktop")[0], "SIGTERM");
      await until("the window to end", () => processesOf(window, "merak-desktop").length === 0);
      await window.quit().catch(() => (window.driver = undefined));
      assert.equal(readFileSync(path, "utf8"), content);
    });
  }
});

windowTest(
  "an incomplete capture says so, whatever the filter",
  { args: [join(TESTS, "fixtures/formats/2/export.jsonl")] },
  async (window) => {
    await filterTimeline(window, "method:tools/list");
    await window.find(".timeline-gaps", "is incomplete. 2 records are missing here");
    await window.click(".timeline-gaps button");
    await window.gone(".timeline-gaps");
    await window.click("button", "Manage");
    await window.find(".capture-files .badge", "incomplete");
  },
);

windowTest("a script's calls leave no files open in the window", {}, async (window) => {
  const [pid] = processesOf(window, "merak-desktop");
  const captures = join(window.home, "captures");
  const isCapture = (file) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${file}`).startsWith(captures);
    } catch {
      return false;
    }
  };
  for (let call = 0; call < 40; call++) {
    const args = ["call", "rate_place", "place=Vega", "stars=4", "--", "merak", "serve", "coffee"];
    execFileSync(MERAK, args, { env: environment(window.home) });
  }
  const matched = async () => (await rpc(window, "timeline_page", { filter: "Vega", offset: 0, limit: 100 })).matched;
  await until("all calls on the timeline", async () => (await matched()) === 40);
  await until("the idle captures to be closed", () => readdirSync(`/proc/${pid}/fd`).filter(isCapture).length <= 36);
});

windowTest("no thread of the window keeps real-time priority, which would stall it", {}, async (window) => {
  const [pid] = processesOf(window, "merak-desktop");
  const policies = execFileSync("ps", ["-L", "-o", "cls=", "-p", pid], { encoding: "utf8" }).trim().split(/\s+/);
  assert.ok(policies.length > 1);
  assert.ok(!policies.includes("RR"), policies.join());
});
