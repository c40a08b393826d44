// Measures the sky in the real window, on Linux: node tests/bench/sky.mjs [TOOLS]
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { cpus, loadavg } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { fixture, Window } from "../e2e/harness/index.mjs";
import { rpc } from "../e2e/sky-helpers.mjs";

const tools = process.argv[2] ?? "5000";
const IDLE_SECONDS = 10;
const report = (what, figure) => console.log(`${what.padEnd(44)} ${figure}`);

/** From asking for a sky with no places remembered until the page holds it. */
async function timeLayout() {
  const rpc = (command, input) => __TAURI_INTERNALS__.invoke("rpc", { command, input });
  await rpc("sky_forget", {});
  const start = performance.now();
  await rpc("sky", { arrangement: "server" });
  return performance.now() - start;
}

/** Drags the sky round a circle for five seconds, a move for each frame that the window manages to show. */
async function timePan() {
  const canvas = document.querySelector(".sky-canvas");
  const { x, y, width, height } = canvas.getBoundingClientRect();
  const mouse = (type, seconds) => {
    const [clientX, clientY] = [
      x + width / 2 + 200 * Math.cos(seconds * 3),
      y + height / 2 + 200 * Math.sin(seconds * 3),
    ];
    canvas.dispatchEvent(new MouseEvent(type, { clientX, clientY, view: window, bubbles: true, cancelable: true }));
  };
  const start = performance.now();
  const gaps = [];
  const positions = new Set();
  mouse("mousedown", 0);
  for (let last = start; last - start < 5000; last += gaps.at(-1)) {
    mouse("mousemove", (last - start) / 1000);
    await new Promise(requestAnimationFrame);
    gaps.push(performance.now() - last);
    positions.add(canvas.__zoom.x);
  }
  if (positions.size < gaps.length / 4) throw new Error("The drag did not move the sky");
  mouse("mousemove", 0);
  mouse("mouseup", 0);
  return `${((gaps.length * 1000) / (performance.now() - start)).toFixed(0)} frames a second, longest ${Math.max(...gaps).toFixed(0)} ms`;
}

/** CPU seconds used so far by the app and its WebKit processes. */
function cpuSeconds() {
  let ticks = 0;
  for (const pid of descendants(process.pid)) {
    const [, name, fields] = readFileSync(`/proc/${pid}/stat`, "utf8").match(/\((.*)\) (.*)/);
    const [user, system] = fields.split(" ").slice(11, 13).map(Number);
    if (/^(merak|WebKitWebProc|WebKitNetwork)/.test(name)) ticks += user + system;
  }
  return ticks / Number(execFileSync("getconf", ["CLK_TCK"]));
}

function descendants(pid) {
  const rows = String(execFileSync("ps", ["-e", "-o", "pid=,ppid="]))
    .trim()
    .split("\n");
  const pairs = rows.map((row) => row.trim().split(/\s+/).map(Number));
  const below = (parent) => pairs.filter(([, of]) => of === parent).flatMap(([child]) => [child, ...below(child)]);
  return below(pid).filter((child) => existsSync(`/proc/${child}`));
}

const app = new Window();
try {
  report("Machine", `${cpus().length} × ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`);
  await app.open({ servers: { load: fixture("load-server.mjs", "--tools", tools) } });
  const asked = performance.now();
  await rpc(app, "server_connect", { server: "load" });
  await app.find(".sky-canvas");
  report("From connecting to the first sky", `${Math.round(performance.now() - asked)} ms`);
  const times = [];
  for (let run = 0; run < 5; run++) times.push(Math.round(await app.run(timeLayout)));
  times.sort((a, b) => a - b);
  report(`Layout of ${tools} tools, 5 runs`, `median ${times[2]} ms, slowest ${times[4]} ms`);

  for (const zoom of ["whole sky", "zoomed ×2.6", "zoomed ×6.6"]) {
    await sleep(1000);
    report(`Panning, ${zoom}`, await app.run(timePan));
    for (let press = 0; press < 2; press++) await app.click('[aria-label="Zoom in (+)"]');
  }

  await sleep(3000);
  const before = cpuSeconds();
  await sleep(IDLE_SECONDS * 1000);
  report(
    `CPU at rest, over ${IDLE_SECONDS} s`,
    `${((100 * (cpuSeconds() - before)) / IDLE_SECONDS).toFixed(1)}% of a core`,
  );
} finally {
  await app.close();
}
