// What `merak compress` saves on real inputs, and whether any of them loses a row of data:
//   node tests/bench/compress-real.mjs FILE…
// The check shares no code with Merak. It exits with 1 if a row was lost. docs/compress.md says where to get the files.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";

const merak = join(process.env.MERAK_BIN_DIR ?? join(import.meta.dirname, "../../target/release"), "merak");
const home = mkdtempSync(join(tmpdir(), "merak-bench-"));
process.on("exit", () => rmSync(home, { recursive: true }));

function compress(path, ...flags) {
  const settings = { env: { ...process.env, MERAK_HOME: home }, encoding: "utf8", maxBuffer: 1 << 28 };
  return JSON.parse(execFileSync(merak, ["compress", "--json", ...flags, path], settings));
}

const linesOf = (text) => text.split("\n").map((line) => line.trimEnd());

/** How often each line is shown, with shared wordings written out and the marks of folds taken off. */
function shownLines(text) {
  const [wordings, counts] = [new Map(), new Map()];
  for (const line of linesOf(text)) {
    const [first, ...values] = line.split(" ");
    if (first.startsWith("§") && values[0] === "=") wordings.set(first, values.slice(1).join(" "));
    else {
      const whole = wordings.get(first)?.replaceAll("{}", () => values.shift()) ?? line.replace(/ \[×\d+[^\]]*\]$/, "");
      counts.set(whole, (counts.get(whole) ?? 0) + 1);
    }
  }
  return counts;
}

const PACKAGE_CHANGE = /^\S+ \S+ (install|upgrade|remove|purge) |^(Setting up|Removing|Purging) |^Unpacking .* over /;

/** Which lines of a text are data. In a log of events none are, and its kinds of event are counted instead. */
function dataLines(name, lines) {
  if (lines.some((line) => PACKAGE_CHANGE.test(line))) return lines.filter((line) => PACKAGE_CHANGE.test(line));
  if (name.endsWith("test.log")) return lines.filter((line) => /^\S+: test_/.test(line));
  const hasEvents = name.endsWith("_2k.log") && !/^(HealthApp|HPC|Proxifier)/.test(name);
  return hasEvents ? [] : lines.filter(Boolean);
}

/** Loghub's authors labelled each line of a sample with its kind of event. */
function kindsShown(path, lines, shown) {
  const labels = `${path}_structured.csv`;
  if (!existsSync(labels)) return "";
  const kinds = linesOf(readFileSync(labels, "utf8")).flatMap((row) => row.match(/,(E\d+),/)?.[1] ?? []);
  return `${new Set(kinds.filter((_, at) => shown.has(lines[at]))).size} of ${new Set(kinds).size}`;
}

function measure(path) {
  const { compressed, original_tokens: tokens, tokens_saved: saved, savings_percent } = compress(path);
  const figures = { tokens, saved, "% saved": savings_percent };
  // A property test holds that the lossless form reads back as the same JSON.
  if (path.endsWith(".json"))
    return { ...figures, "lost data": compressed !== compress(path, "--lossless").compressed };
  const [lines, shown] = [linesOf(readFileSync(path, "utf8")), shownLines(compressed)];
  const [kinds, data] = [kindsShown(path, lines, shown), dataLines(basename(path), lines)];
  for (const line of data) shown.set(line, (shown.get(line) ?? 0) - 1);
  const isLost = data.some((line) => shown.get(line) < 0);
  return { ...figures, "lost data": isLost, "lines of data": data.length, "kinds of event shown": kinds };
}

const rows = process.argv.slice(2).map((path) => [basename(path), measure(path)]);
console.table(Object.fromEntries(rows));
const sum = (key) => rows.reduce((total, [, row]) => total + row[key], 0);
const percent = ((100 * sum("saved")) / sum("tokens")).toFixed(1);
console.log(
  `${rows.length} inputs, ${sum("tokens")} tokens, ${percent}% saved. ${sum("lost data")} lost a row of data.`,
);
process.exitCode = sum("lost data") > 0 ? 1 : 0;
