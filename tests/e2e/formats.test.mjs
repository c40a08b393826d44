// What the window of each released version stored still opens whole. These fixtures never change.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { environment, MERAK } from "./agent-helpers.mjs";
import { openItem, openTab, TESTS, until, windowTest } from "./harness/index.mjs";
import { connect, rpc } from "./sky-helpers.mjs";

const STORED = join(TESTS, "fixtures/formats/1/window");
const read = (folder, file) => JSON.parse(readFileSync(join(folder, file), "utf8"));
const placesIn = (folder) => Object.values(read(folder, "sky.json").charts).flatMap(({ places }) => places);

windowTest(
  "a data folder of version 1",
  ({ home }) => cpSync(STORED, home, { recursive: true }),
  async (window, t) => {
    await t.test("the chosen theme holds", () => window.find('html[data-scheme="light"]'));

    await t.test("the sign-in is there, with its secrets", async () => {
      const { signedIn } = await rpc(window, "sign_in", { server: "guarded" });
      assert.deepEqual(
        [signedIn.clientOrigin, signedIn.scopes, signedIn.renews],
        ["dynamic registration", ["read"], true],
      );
    });

    await t.test("the lists are compared with those of the last connection", async () => {
      await connect(window, "coffee");
      const { since } = await until("a comparison", () => rpc(window, "changes_since", { server: "coffee" }));
      assert.equal(since, read(STORED, "offers/Y29mZmVl.json").time / 1000);
    });

    await t.test("the stars keep their places", async () => {
      await window.find(".sky-canvas");
      const kept = placesIn(window.home).map(String);
      for (const place of placesIn(STORED)) assert.ok(kept.includes(String(place)), String(place));
    });

    await t.test("an earlier call shows its reply", async () => {
      await window.click(".server-row > .row", "coffee");
      await openItem(window, "rate_place");
      await openTab(window, "History");
      await window.find(".history-list", "Corner Cup");
      await window.find(".detail .document-card", "Corner Cup");
    });

    await t.test("the coffee server knows its ratings", async () => {
      const args = ["call", "get_coffee_place_card", "place=Corner Cup", "--json", "--server", "coffee"];
      assert.equal(JSON.parse(execFileSync(MERAK, args, { env: environment(window.home) })).structuredContent.stars, 4);
    });

    assert.deepEqual(await rpc(window, "notices"), []);
  },
);
