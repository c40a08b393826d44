// Compression beside Headroom's default pipeline, then its time up to 100 MB:
//   node bench/compress.mjs FOLDER [--python PYTHON] [--profile CARGO-PROFILE] [--up-to MB]
// FOLDER holds the inputs. PYTHON is one that has headroom-ai installed; without it, only Merak is measured.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    python: { type: "string" },
    profile: { type: "string", default: "release" },
    "up-to": { type: "string", default: "100" },
  },
});
if (positionals.length !== 1) throw new Error("Name the folder of inputs");
const inputs = readdirSync(positionals[0]).map((name) => resolve(positionals[0], name));
const scratch = mkdtempSync(join(tmpdir(), "merak-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

function jsonLines(command, args, env = {}) {
  const settings = { cwd: import.meta.dirname, env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "inherit"] };
  const output = execFileSync(command, args, { ...settings, encoding: "utf8", maxBuffer: 1 << 28 });
  return output.match(/^\{.*/gm).map((line) => JSON.parse(line));
}

const build = ["build", "--workspace", "--bench", "compress", "--profile", options.profile, "--message-format=json"];
const { executable } = jsonLines("cargo", build).find(({ target }) => target?.kind.includes("bench"));
const round = (number) => Number(number.toPrecision(3));
const saved = (before, after) => Number((100 * (1 - after / before)).toFixed(1));

const ours = jsonLines(executable, inputs);
const offline = { HEADROOM_OFFLINE: "1", HEADROOM_BEACON: "off", HEADROOM_TELEMETRY: "off", HF_HUB_OFFLINE: "1" };
const script = join(import.meta.dirname, "compress_headroom.py");
const theirs = options.python ? jsonLines(options.python, [script, ...inputs], { ...offline, HOME: scratch }) : [];
const row = ({ before, after, afterBudget, ms, msStored }, peer) => ({
  tokens: before,
  "% saved": saved(before, after),
  "% saved, budget 1/11": saved(before, afterBudget),
  ms: round(ms),
  "ms, stored": round(msStored),
  ...(peer && {
    "Headroom % saved": saved(before, peer.after),
    "Headroom ms": round(peer.ms),
    "times faster": round(peer.ms / ms),
  }),
});
console.table(Object.fromEntries(inputs.map((path, at) => [basename(path), row(ours[at], theirs[at])])));

const time = (n) => new Date(1.7e12 + n * 1000).toISOString();
const scatter = (n, range) => (Math.imul(n, 0x9e3779b1) >>> 8) % range;
const level = (n) => (n % 5000 === 77 ? "ERROR" : "INFO");
const LINES = {
  "JSON events": (n) => JSON.stringify({ at: time(n), level: level(n), job: `j${n}`, took: scatter(n, 90) }),
  "JSON records": (n) => JSON.stringify({ id: n, email: `u${n}@example.com`, balance: scatter(n, 9999) / 100 }),
  log: (n) => `${time(n)} ${level(n)} GET /orders/${scatter(n, 9000)} 200 in ${20 + scatter(n, 60)}ms`,
};
const growth = {};
for (const [name, line] of Object.entries(LINES)) {
  growth[name] = {};
  for (const megabytes of [1, 10, 100].filter((size) => size <= Number(options["up-to"]))) {
    const lines = [];
    for (let bytes = 0; bytes < megabytes * 1e6; bytes += lines.at(-1).length + 1) lines.push(line(lines.length));
    const path = join(scratch, "grown");
    writeFileSync(path, name === "log" ? lines.join("\n") : `[${lines}]`);
    const [{ ms }] = jsonLines(executable, ["--time-only", path]);
    growth[name][`ms a MB, at ${megabytes} MB`] = round(ms / (statSync(path).size / 1e6));
  }
}
console.table(growth);
