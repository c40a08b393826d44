// Merak beside the official Inspector, as a Markdown table: `cargo xtask bench [WORK…]`.
import { cpus, loadavg } from "node:os";
import { floor } from "./floor.mjs";
import { inspector } from "./inspector.mjs";
import { TIME_LIMIT_MS } from "./measure.mjs";
import { merak } from "./merak.mjs";

const count = (value) => Math.round(value).toLocaleString("en");
const ms = (value) => `${count(value)} ms`;
const mib = (value) => `${count(value)} MiB`;
const percent = (value) => `${value.toFixed(1)}%`;

/** The figures are Merak's, the Inspector's and the floor. */
function row(work, unit, figures, target, verdict) {
  const cells = [0, 1, 2].map((at) => (typeof figures[at] === "number" ? unit(figures[at]) : (figures[at] ?? "")));
  console.log(`| ${[work, ...cells, target, verdict].join(" | ")} |`);
}
const verdict = (isMet) => (isMet ? "met" : "**missed**");
const atMost = (work, unit, figures, most) => row(work, unit, figures, unit(most), verdict(figures[0] <= most));
const ahead = (work, unit, figures, times, wanted) =>
  row(work, unit, figures, `${wanted} times`, `${times.toFixed(1)} times, ${verdict(times >= wanted)}`);
const faster = (work, figures, wanted) => ahead(work, ms, figures, figures[1] / figures[0], wanted);

const bigResult = (what) => (ours, theirs, least) => {
  const work = `${Math.round(ours.bytes / 1e6)} MB ${what}, from Run to the first screen`;
  row(work, ms, [ours.ms, theirs?.ms ?? `over ${TIME_LIMIT_MS / 1000} s`], "", "");
  atMost("…from its last byte", ms, [ours.afterLastByte, "", least], 1000);
  atMost("…longest stall", ms, [ours.stall, theirs?.stall], 100);
};

const WORK = {
  launch: (...figures) => faster("Launch to a usable window", figures, 2.5),
  list: (...figures) => faster("Connect, list and draw 2,003 tools", figures, 4),
  burst(ours, theirs, least) {
    faster("100,000 notifications", [ours.ms, theirs.ms, least], 8);
    atMost("…dropped", count, [100_000 - ours.kept], 0);
    atMost("…longest stall", ms, [ours.stall, theirs.stall], 100);
  },
  big: bigResult("of text"),
  structured: bigResult("of `structuredContent` with an `outputSchema`"),
  history({ small, large }, _, least) {
    const { rows, open, scroll, field, text } = large;
    const work = `${count(rows)} rows in 50 captures (opened in ${ms(open)}): slowest of 50 jumps`;
    atMost(work, ms, [scroll, "", least], 100);
    atMost("…slowest field filter", ms, [field, "", least], 100);
    atMost("…slowest text search", ms, [text, "", least], 1000);
    atMost("…memory over that at 100,000", mib, [large.mib - small.mib], 50);
  },
  rest(...figures) {
    const memory = figures.map((figure) => figure.mib);
    const share = (100 * memory[0]) / memory[1];
    row("Memory, connected and idle", mib, memory, "under 60%", `${count(share)}%, ${verdict(share < 60)}`);
    atMost(
      "CPU at rest",
      percent,
      figures.map((figure) => figure.cpu),
      0.5,
    );
  },
  call: (...figures) => faster("One CLI call, whole process", figures, 12),
  load(...figures) {
    const compare = (work, transport, wanted) => {
      const rates = figures.map((figure) => figure[transport]);
      ahead(work, count, rates, rates[0] / rates[1], wanted);
    };
    compare("Load test, calls a second on stdio", "stdio", 5);
    compare("…over HTTP", "http", 3);
  },
  percentiles: (error) => atMost("Load test, largest error of a percentile", percent, [error], 5),
  many: ({ ms: time, answered }) =>
    row("50 servers at once", ms, [`${ms(time)}; ${answered} answer`], "all usable", verdict(answered === 50)),
  killed: (lost) => atMost("Traffic lost to a kill in mid-burst", ms, [lost], 250),
};

// The Inspector gets a bare environment. So does the rest, since a variable can slow a server's start.
for (const name of Object.keys(process.env)) {
  if (!["PATH", "HOME", "TMPDIR"].includes(name)) delete process.env[name];
}

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(WORK);
const unknown = chosen.find((name) => !(name in WORK));
if (unknown) throw new Error(`There is no work named ${unknown}. Choose from: ${Object.keys(WORK).join(", ")}`);
console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}, load ${loadavg()[0].toFixed(1)}\n`);
console.log("| Work | Merak | Inspector | Floor | Target | |\n| --- | --- | --- | --- | --- | --- |");
for (const name of chosen) WORK[name](await merak[name](), await inspector[name]?.(), await floor[name]?.());
