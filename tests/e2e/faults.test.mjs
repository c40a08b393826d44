import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { environment, MERAK } from "./agent-helpers.mjs";
import {
  choose,
  fixture,
  Key,
  labelled,
  openItem,
  openTab,
  run,
  target,
  until,
  Window,
  windowTest,
} from "./harness/index.mjs";
import { call, connect, rpc } from "./sky-helpers.mjs";

const load = fixture("load-server.mjs", "--flood", "2000");

windowTest(
  "markup in every field of a server stays text",
  { args: target(fixture("hostile-server.mjs")) },
  async (window) => {
    const assertInert = async (where) => {
      assert.equal(await window.count(".injected"), 0, where);
      assert.notEqual(await window.run(() => document.title), "run", where);
    };
    await openItem(window, "talk");
    await run(window);
    await window.find(".result-body", 'text<img class="injected"');
    await assertInert("the result");
    await openItem(window, "refuse");
    await run(window, "error");
    await assertInert("the error");
    for (const kind of ["tool<", "resource<", "template<", "prompt<"]) {
      await window.click(".item-row code", kind);
      await window.find(".item-header", "description<img");
      await assertInert(kind);
    }
    for (const tab of await window.texts(".pane-tabs > .tab-bar [role=tab]")) {
      await openTab(window, tab.match(/^[A-Za-z]+/)[0]);
      await assertInert(tab);
    }
    await choose(window, labelled("Timeline options"), "Order strictly by time");
    await window.type(".timeline-rows", Key.HOME);
    const { total } = await rpc(window, "timeline_page", { filter: "", offset: 0, limit: 0 });
    for (let row = 0; row < total; row++) {
      await window.press(Key.ARROW_DOWN);
      await assertInert(`row ${row}`);
    }
    await openTab(window, "Server");
    await window.find(".server-pane", 'version<img class="injected"');
  },
);

windowTest("two windows and the command line share a data folder", { servers: { load } }, async (first, t) => {
  const second = new Window();
  second.home = first.home;
  t.after(() => second.close());
  await second.open();
  const merak = (...args) => promisify(execFile)(MERAK, args, { env: environment(first.home) });
  const profiles = join(first.home, "profiles.json");

  await t.test("all their profiles and records are kept", async () => {
    const work = async (window, prefix) => {
      await connect(window, "load");
      const flooding = call(window, "load", "flood");
      for (let n = 0; n < 5; n++) await rpc(window, "server_save", { name: prefix + n, profile: load, secret: [] });
      await flooding;
    };
    const adding = [0, 1, 2, 3, 4].map((n) => merak("profile", "add", `cli${n}`, ...target(load)));
    await Promise.all([
      work(first, "first"),
      work(second, "second"),
      merak("call", "flood", "--server", "load"),
      ...adding,
    ]);
    for (const window of [first, second]) {
      await until("16 servers", async () => (await window.count(".server-row")) === 16);
      const everyNotification = { filter: "method:notifications/message", offset: 0, limit: 0 };
      await until(
        "6,000 records",
        async () => (await rpc(window, "timeline_page", everyNotification)).matched === 6000,
      );
    }
  });

  await t.test("a damaged profile file is reported and left as it is, and connections go on", async () => {
    const damaged = readFileSync(profiles, "utf8").slice(0, -20);
    writeFileSync(profiles, damaged);
    await assert.rejects(rpc(first, "server_save", { name: "new", profile: load, secret: [] }));
    await first.reload();
    await first.find(".notice", "damaged");
    assert.equal((await call(first, "load", "ping")).state, "ok");
    assert.equal(readFileSync(profiles, "utf8"), damaged);
  });
});
