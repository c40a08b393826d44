import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  BINARIES,
  connect,
  connected,
  fixture,
  labelled,
  openItem,
  openTab,
  rpc,
  run,
  savedProfiles,
  until,
  windowTest,
} from "./harness/index.mjs";

const env = { SHOP_TOKEN: "a-token-0123456789" };

windowTest(
  "a withheld variable is named when the start or a call fails, and one click passes it on",
  {
    servers: { strict: fixture("indiscreet-server.mjs", "--needs-token"), lenient: fixture("indiscreet-server.mjs") },
    env,
  },
  async (window) => {
    await window.click(".server-row > .row", "strict");
    await window.find(".server-pane h2", "strict");
    await window.click(".server-pane button", "Connect");
    await window.find(".failure", "SHOP_TOKEN");
    await window.click(labelled("Pass on SHOP_TOKEN"));
    await connected(window, "strict");
    await window.gone(labelled("Pass on SHOP_TOKEN"));

    await connect(window, "lenient");
    await window.find(".server-pane", "Withheld variables");
    await openItem(window, "orders");
    await run(window, "tool error");
    await window.click(`.result-body ${labelled("Pass on SHOP_TOKEN")}`);
    await window.gone(labelled("Pass on SHOP_TOKEN"));
    await connected(window, "lenient");
    await run(window);
    await window.find(".result-body", "none");
    const { strict, lenient } = savedProfiles(window);
    assert.deepEqual([strict.passEnv, lenient.passEnv], [["SHOP_TOKEN"], ["SHOP_TOKEN"]]);
  },
);

windowTest(
  "a server does not inherit what the window has set for its own drawing",
  { servers: { shop: fixture("indiscreet-server.mjs") } },
  async (window) => {
    await connect(window, "shop");
    const page = () => rpc(window, "timeline_page", { filter: "is:stderr GTK_THEME", offset: 0, limit: 1 });
    await until("the server's environment", async () => (await page()).matched === 1);
    for (const filter of [
      "GDK_GL",
      "WEBKIT_DISABLE",
      ...(process.env.DBUS_SESSION_BUS_ADDRESS ? [] : ["DBUS_SESSION_BUS"]),
    ]) {
      assert.equal((await rpc(window, "timeline_page", { filter, offset: 0, limit: 1 })).matched, 0, filter);
    }
  },
);

windowTest("stored calls hold no secret, and send what was typed in a later run", {}, async (window) => {
  const [key, password] = ["Zq9x7Lm2Vb8Kd4Tn6Rw1", "Tr0ub4dor&3"];
  const holders = (text) =>
    spawnSync("grep", ["-rlF", text, "."], { cwd: window.home, encoding: "utf8" }).stdout.split("\n").filter(Boolean);
  const save = (server, PGPASSWORD) => {
    const env = { PGPASSWORD, DATABASE_URL: `postgres://me:${key}@db` };
    const profile = { ...fixture("indiscreet-server.mjs"), env };
    return rpc(window, "server_save", { server, name: "shop", profile, secret: [] });
  };
  const ended = (id) =>
    until("the call's end", async () =>
      (await rpc(window, "calls")).find((call) => call.id === id && call.state !== "pending"),
    );
  const typed = { q: "postgresql docs on postgres", note: key, password };
  const expect = (values) => ({ noError: true, values, maxTokens: null });
  const query = { kind: "tool", key: "postgres_query" };
  const schema = { kind: "resource", key: `postgres://me:${key}@db/schema` };
  const path = join(window.home, "calls.json");

  // Saved and imported before the server has ever connected.
  await save(null, "postgres");
  const length = { path: "contents[0].text", equals: `"${schema.key.length} characters"` };
  const call = { name: "schema", ...schema, arguments: "{}", meta: null, expect: expect([length]) };
  await rpc(window, "saved_put", { server: "shop", call, previous: null });
  const contains = { "structuredContent.asked.note": key };
  const matches = { "structuredContent.asked.note": `^${key}$` };
  const values = { "structuredContent.asked": typed };
  writeFileSync(
    path,
    JSON.stringify({
      version: 1,
      calls: [{ name: "asks", tool: query.key, arguments: typed, expect: { values, contains, matches } }],
    }),
  );
  await rpc(window, "saved_import", { server: "shop", path });
  await rpc(window, "saved_export", { server: "shop", path });
  assert.match(readFileSync(path, "utf8"), /postgresql docs on postgres/);

  await connect(window, "shop");
  await window.find(".item-row code", "postgres_query");
  await openTab(window, "Sky");
  for (const [item, given] of [
    [query, typed],
    [schema, {}],
  ]) {
    await ended(
      await rpc(window, "call_start", { item: { server: "shop", ...item }, arguments: JSON.stringify(given) }),
    );
  }
  await until("the history", () => holders("/schema").some((file) => file.includes("history")));
  await save("shop", "changed");
  await window.restart();
  assert.deepEqual([holders(key), holders(password)], [["./secrets.json"], ["./secrets.json"]]);

  await connect(window, "shop");
  await window.find(".item-row code", "postgres_query");
  assert.equal((await rpc(window, "history", { item: { server: "shop", ...schema } })).length, 1);
  const item = { server: "shop", ...query };
  const [earlier] = await rpc(window, "history", { item });
  const { reply } = await ended(await rpc(window, "call_start", { item, arguments: earlier.arguments }));
  assert.deepEqual(
    JSON.parse(await rpc(window, "result_value", { document: reply, path: "structuredContent.asked" })),
    typed,
  );
  const logged = spawnSync("grep", ["-rl", "masked:password]", "captures"], { cwd: window.home });
  assert.equal(logged.status, 1, "a capture has a marker that only its own run could fill in");
  const options = { env: { ...process.env, MERAK_HOME: window.home, MERAK_SECRETS: "file" }, encoding: "utf8" };
  assert.match(
    spawnSync(join(BINARIES, "merak"), ["run", path, "--server", "shop"], options).stdout,
    /2 of 2 calls passed/,
  );
  assert.deepEqual([holders(key), holders(password)], [["./secrets.json"], ["./secrets.json"]]);

  await rpc(window, "server_remove", { server: "shop" });
  assert.deepEqual([holders(key), holders(password)], [[], []]);
});
