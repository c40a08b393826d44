// `merak render`, and the diagnoses of how an app looks. No test here has a display, so Merak starts Xvfb itself.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { inflateSync } from "node:zlib";
import { startAgent } from "./agent-helpers.mjs";
import { appServer, mockOrigin, officialApp } from "./apps-helpers.mjs";
import { BINARIES, target } from "./harness/index.mjs";

const folder = mkdtempSync(join(tmpdir(), "merak-render-"));
after(() => rmSync(folder, { recursive: true, force: true }));
let pictures = 0;

function render(server, args, variables = {}) {
  const file = join(folder, `${++pictures}.png`);
  const homes = { MERAK_HOME: join(folder, "home"), XDG_DATA_HOME: folder, XDG_CACHE_HOME: folder };
  const env = { ...process.env, ...homes, MERAK_SECRETS: "file", DISPLAY: "", WAYLAND_DISPLAY: "", ...variables };
  const words = ["render", ...args.split(" "), "--output", file, "--json", ...target(server)];
  return new Promise((resolve) =>
    execFile(join(BINARIES, "merak"), words, { env }, (error, stdout, stderr) => {
      const printed = JSON.parse(stdout || "{}");
      resolve({ ...printed, rules: printed.findings?.map(({ rule }) => rule), code: error?.code ?? 0, file, stderr });
    }),
  );
}

/** A PNG's size and its first pixel, which no filter changes. */
function readPng(bytes) {
  const data = [];
  for (let place = 8; place < bytes.length; place += 12 + bytes.readUInt32BE(place)) {
    const isData = bytes.toString("latin1", place + 4, place + 8) === "IDAT";
    if (isData) data.push(bytes.subarray(place + 8, place + 8 + bytes.readUInt32BE(place)));
  }
  const corner = `#${inflateSync(Buffer.concat(data)).toString("hex", 1, 4)}`;
  return { width: bytes.readUInt32BE(16), height: bytes.readUInt32BE(20), corner };
}

const looks = appServer("looks");

test("a sound app is drawn at its width and height, in the host's colours, with no finding", async () => {
  for (const [args, width, corner] of [
    ["defaults --theme dark --width 360", 360, "#141926"],
    ["defaults --host claude", 720, "#faf9f5"],
  ]) {
    const { code, findings, file, stderr } = await render(looks, args);
    assert.deepEqual({ code, findings }, { code: 0, findings: [] }, stderr);
    assert.deepEqual(readPng(readFileSync(file)), { width, height: 120, corner });
  }
  assert.deepEqual((await render(looks, "sound --theme dark --width 360")).findings, []);
});

test("each fault of an app's looks is named", async () => {
  for (const [args, rules, text, exit] of [
    ["board --theme dark --width 360", ["app-overflow", "app-theme-ignored"], "cut off: p#done", 0],
    ["wide --width 360 --host vscode", ["app-overflow"], "scrolls sideways", 0],
    ["long_word --width 360", ["app-overflow"], "scrolls sideways", 0],
    ["tall --host specification", ["app-overflow"], "has not told the host its height", 0],
    ["faint --theme dark --host chatgpt", ["app-contrast"], "p.price is #222222 on #212121", 0],
    ["crowded", ["not-checked"], "Only the first 4000 elements", 0],
    ["complains", ["app-shows-error"], "Failed to load the orders", 6],
    ["needs_eval", ["app-eval"], "needs eval", 6],
    ["chatgpt text=two", ["app-chatgpt-only"], "openai/outputTemplate", 0],
  ]) {
    const made = await render(looks, args);
    assert.deepEqual([made.rules, made.code, existsSync(made.file)], [rules, exit, true], `${args} ${made.stderr}`);
    assert.ok(made.findings[0].message.includes(text), made.findings[0].message);
  }
});

test("healthy official apps draw no finding", async () => {
  for (const [name, args] of [
    ["basic-vanillajs", "get-time --theme dark --width 360"],
    ["budget-allocator", "get-budget-data --theme dark"],
  ]) {
    const { code, findings, stderr } = await render(officialApp(name), args);
    assert.deepEqual({ code, findings }, { code: 0, findings: [] }, stderr);
  }
});

test("the sandbox holds with no window", async () => {
  const [declared, undeclared] = [await mockOrigin(), await mockOrigin()];
  const server = appServer("one", declared.origin, undeclared.origin);
  assert.ok((await render(server, "offline")).rules.includes("app-load-failed"));
  assert.ok(declared.paths.has("/gone.png"), "a declared origin is reached");

  const APP_FILE = join(folder, "reaching.html");
  writeFileSync(
    APP_FILE,
    `Reaching<link rel="preconnect" href="${undeclared.origin}"><img src="${undeclared.origin}/image">
     <script>console.log(typeof __TAURI_INTERNALS__, typeof window.webkit?.messageHandlers.ipc)</script>`,
  );
  const made = await render(looks, "from_file", { APP_FILE });
  assert.deepEqual([made.rules, made.code, undeclared.connections], [["app-blocked-origin"], 6, 0]);
  assert.ok(made.console.some(({ text }) => text === "undefined undefined"));
});

test("the app of a tool that only reads writes nothing without --yes", async () => {
  const refused = await render(looks, "peek");
  assert.deepEqual([refused.rules, refused.code], [["app-unasked-write"], 0], refused.stderr);
  assert.deepEqual((await render(looks, "peek --yes")).rules, []);
});

test("a server that crashes under its app or leaves it waiting is no pass", async () => {
  for (const [text, rules, code] of [
    ["crash", ["server-crash"], 6],
    ["hang", ["app-still-waiting"], 0],
  ]) {
    const APP_FILE = join(folder, `${text}.html`);
    const call = `ask("tools/call", { name: "note", arguments: { text: "${text}" } })`;
    writeFileSync(
      APP_FILE,
      `Orders<script>onmessage = ({ data }) => /tool-result/.test(data.method) && ${call}</script>`,
    );
    const made = await render(looks, "from_file", { APP_FILE });
    assert.deepEqual([made.rules, made.code], [rules, code], made.stderr);
  }
});

test("what cannot be drawn says why, and writes no picture", async () => {
  const missing = await render(appServer("one"), "missing");
  assert.deepEqual([missing.rules, missing.code, existsSync(missing.file)], [["app-resource-missing"], 6, false]);
  for (const [server, args, variables, text] of [
    [looks, "calls", {}, /no tool "calls" with an app[\s\S]*These have one: chatgpt, sound/],
    [looks, "sound --width 9", {}, /must be 200 to 4000 px/],
    [{ ...looks, command: process.execPath }, "sound", { PATH: folder }, /Xvfb is not installed[\s\S]*xvfb/],
  ]) {
    const { code, stderr, file } = await render(server, args, variables);
    assert.deepEqual([code, existsSync(file)], [1, false]);
    assert.match(stderr, text);
  }
});

test("an agent gets the picture as an image, from its own session", async (t) => {
  const { client, use } = await startAgent(join(folder, "agent"));
  t.after(() => client.close());
  const { session_id } = (await use("connect", looks)).reply;
  const { reply, media } = await use("render_app", { session_id, tool_name: "board", theme: "dark", width: 400 });
  assert.deepEqual(
    reply.findings.map(({ rule }) => rule),
    ["app-overflow", "app-theme-ignored"],
  );
  assert.deepEqual(readPng(Buffer.from(media[0].data, "base64")), { width: 400, height: 120, corner: "#ffffff" });
  const seen = await use("tools_call", { session_id, tool_name: "calls" });
  assert.deepEqual(
    seen.reply.content.map(({ text }) => text),
    ["board"],
  );
});
