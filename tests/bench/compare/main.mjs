// Merak beside the official Inspector, as a Markdown table: `cargo xtask bench [WORK…]`.
import { cpus, loadavg } from "node:os";
import { inspector } from "./inspector.mjs";
import { merak } from "./merak.mjs";

const ms = (value) => `${Math.round(value).toLocaleString("en")} ms`;
const mib = (value) => `${Math.round(value)} MiB`;
const row = (work, ours, theirs, target, isMet) =>
  console.log(`| ${work} | ${ours} | ${theirs} | ${target} | ${isMet ? "met" : "**missed**"} |`);

const WORK = {
  launch: (ours, theirs) => row("Launch to a usable window", ms(ours), ms(theirs), "half", ours <= theirs / 2),
  list: (ours, theirs) =>
    row("Connect, list and draw 2,003 tools", ms(ours), ms(theirs), "a third", ours <= theirs / 3),
  burst(ours, theirs) {
    const told = `${ms(ours.ms)} for ${ours.kept.toLocaleString("en")}`;
    row(
      "A burst of notifications",
      told,
      `${ms(theirs.ms)} for 100`,
      "less, none dropped",
      ours.ms < theirs.ms && ours.kept === 100_000,
    );
    row("…longest stall", ms(ours.stall), ms(theirs.stall), "100 ms", ours.stall <= 100);
  },
  big({ ms: time, stall, bytes }) {
    row(`A ${Math.round(bytes / 1e6)} MB result, last byte to first screen`, ms(time), "", "1 s", time <= 1000);
    row("…longest stall", ms(stall), "", "100 ms", stall <= 100);
  },
  history({ small, large }) {
    const { rows, open, scroll, field, text } = large;
    row(
      `${rows.toLocaleString("en")} rows in 50 captures (opened in ${ms(open)}): slowest jump`,
      ms(scroll),
      "",
      "100 ms",
      scroll <= 100,
    );
    row("…slowest field filter", ms(field), "", "100 ms", field <= 100);
    row("…slowest text search", ms(text), "", "1 s", text <= 1000);
    row("…memory over that at 100,000", mib(large.mib - small.mib), "", "50 MiB", large.mib - small.mib <= 50);
  },
  rest(ours, theirs) {
    row("Memory, connected and idle", mib(ours.mib), mib(theirs.mib), "60%", ours.mib <= 0.6 * theirs.mib);
    row("CPU at rest", `${ours.cpu.toFixed(1)}%`, `${theirs.cpu.toFixed(1)}%`, "none (under 0.5%)", ours.cpu < 0.5);
  },
  call: (ours, theirs) => row("One CLI call, whole process", ms(ours), ms(theirs), "an eighth", ours <= theirs / 8),
  many: (ours) =>
    row("50 servers at once", `${ms(ours.ms)}; ${ours.answered} answer`, "", "all usable", ours.answered === 50),
  killed: (lost) => row("Traffic lost to a kill in mid-burst", ms(lost), "", "250 ms", lost <= 250),
};

// The Inspector gets a bare environment, and these would slow the start of Merak's servers alone.
for (const name of ["NODE_OPTIONS", "NODE_EXTRA_CA_CERTS"]) delete process.env[name];

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(WORK);
const unknown = chosen.find((name) => !(name in WORK));
if (unknown) throw new Error(`There is no work named ${unknown}. Choose from: ${Object.keys(WORK).join(", ")}`);
console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}, load ${loadavg()[0].toFixed(1)}\n`);
console.log("| Work | Merak | Inspector | Target | |\n| --- | --- | --- | --- | --- |");
for (const name of chosen) WORK[name](await merak[name](), await inspector[name]?.());
