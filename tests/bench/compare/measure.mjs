// Clocks and gauges that both inspectors are measured with. Linux only.
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** No wait is longer. */
export const TIME_LIMIT_MS = 120_000;

/** The server's flags for results of a little over 30 MB. */
export const BIG_TEXT = ["--rows", "150000"];
export const BIG_STRUCTURE = ["--rows", "165000", "--structured"];

export class TooSlow extends Error {}

export function inTime(what, work) {
  const giveUp = () => Promise.reject(new TooSlow(`No end to the wait for ${what}`));
  return Promise.race([work, sleep(TIME_LIMIT_MS, null, { ref: false }).then(giveUp)]);
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The median of `rounds` runs, one after another. Where a run gives several figures, that of each. */
export async function medianOf(rounds, run) {
  const values = [];
  for (let round = 0; round < rounds; round++) values.push(await run());
  if (typeof values[0] === "number") return median(values);
  return Object.fromEntries(Object.keys(values[0]).map((key) => [key, median(values.map((value) => value[key]))]));
}

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median time of a whole process, which must print `expected`. */
export const processTime = (rounds, [command, ...args], env, expected) =>
  medianOf(rounds, () =>
    timed(() => {
      const { stdout, stderr } = spawnSync(command, args, { env, encoding: "utf8", timeout: TIME_LIMIT_MS });
      if (!stdout.includes(expected)) throw new Error(`${command} did not print ${expected}: ${stdout}${stderr}`);
    }),
  );

/** The interpreter by its own path, since a version manager's shim would take longer than the server. */
export const pingServer = () => ({
  command: String(execFileSync("python3", ["-c", "import sys; print(sys.executable)"])).trim(),
  args: [join(import.meta.dirname, "ping_server.py")],
});

/** This script's descendants whose command line matches. */
export function processes(pattern) {
  const lines = String(execFileSync("ps", ["-eww", "-o", "pid=,ppid=,args="]))
    .trim()
    .split("\n");
  const all = lines.map((line) => line.match(/(\d+)\s+(\d+)\s+(.*)/).slice(1));
  const below = (parent) => all.filter(([, of]) => of === parent).flatMap((child) => [child, ...below(child[0])]);
  return below(String(process.pid)).flatMap(([pid, , line]) => (pattern.test(line) ? [pid] : []));
}

export const MERAK_PROCESSES = /^\S*(merak-desktop|WebKitWebProcess|WebKitNetworkProcess)/;

const sum = (pids, file, read) =>
  pids.reduce((total, pid) => total + read(readFileSync(`/proc/${pid}/${file}`, "utf8")), 0);

export const pssMib = (pids) => sum(pids, "smaps_rollup", (text) => Number(text.match(/^Pss:\s+(\d+)/m)[1])) / 1024;

/** The share of one core, in percent, that these processes use over the next ten seconds. */
export async function cpuPercent(pids) {
  const ticksOf = (stat) => {
    const [user, system] = stat.slice(stat.lastIndexOf(")")).split(" ").slice(12, 14);
    return Number(user) + Number(system);
  };
  const before = sum(pids, "stat", ticksOf);
  await sleep(10_000);
  return (10 * (sum(pids, "stat", ticksOf) - before)) / Number(execFileSync("getconf", ["CLK_TCK"]));
}

/** Runs in a page, and gives it `bench`. */
export function equipPage() {
  const find = (selector, text = "") =>
    [...document.querySelectorAll(selector)].find((node) => node.textContent.includes(text));
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  /** Waits until `holds`, and then for the frame that shows it. */
  const shown = async (holds) => {
    while (!holds()) await pause(4);
    await new Promise(requestAnimationFrame);
    await pause(0);
  };
  /** How long `work` takes, and the longest that the page's timers stand still meanwhile and for a second more. */
  const watch = async (work) => {
    const start = performance.now();
    let [last, stall] = [start, 0];
    const timer = setInterval(() => {
      [stall, last] = [Math.max(stall, performance.now() - last - 5), performance.now()];
    }, 5);
    await work();
    const [ms, shownAt] = [performance.now() - start, Date.now()];
    await pause(1000);
    clearInterval(timer);
    return { ms, stall, shownAt };
  };
  globalThis.bench = { find, shown, watch };
}
