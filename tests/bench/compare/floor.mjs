// Each work with no inspector in it: a bare pipe or socket that parses nothing, and a bare WebKitGTK window.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fixture } from "../../e2e/harness/index.mjs";
import { callsASecond, LOAD } from "./load.mjs";
import { cpuPercent, inTime, medianOf, pingServer, processes, pssMib, timed } from "./measure.mjs";

/** What is drawn cannot be seen before the next frame. */
const FRAME_MS = 1000 / 60;

const request = (method, params = {}) => `${JSON.stringify({ jsonrpc: "2.0", id: 1, method, params })}\n`;
const toolCall = (name) => request("tools/call", { name, arguments: {} });

function countLines(chunk) {
  let lines = 0;
  for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) lines++;
  return lines;
}

/** `work` gets a function that sends a text and waits for that many lines. */
async function withPipe({ command, args }, work) {
  const server = spawn(command, args, { stdio: ["pipe", "pipe", "ignore"] });
  const chunks = server.stdout[Symbol.asyncIterator]();
  const exchange = async (text, lines = 1) => {
    server.stdin.write(text);
    while (lines > 0) lines -= countLines((await chunks.next()).value);
  };
  try {
    return await inTime(`the replies of ${command}`, work(exchange));
  } finally {
    server.kill();
  }
}

const visit = (server, text) =>
  timed(() =>
    withPipe(server, async (exchange) => {
      await exchange(request("initialize"));
      await exchange(text);
    }),
  );

async function withBareWindow(work) {
  const folder = mkdtempSync(join(tmpdir(), "bare-window-"));
  const program = join(folder, "bare_window");
  const flags = String(execFileSync("pkg-config", ["--cflags", "--libs", "webkit2gtk-4.1"])).trim();
  execFileSync("cc", ["-O2", "-o", program, join(import.meta.dirname, "bare_window.c"), ...flags.split(/\s+/)]);
  const screen = ["-displayfd", "1", "-screen", "0", "1440x900x24", "-nolisten", "tcp"];
  const display = spawn("Xvfb", screen, { stdio: ["ignore", "pipe", "ignore"] });
  try {
    const DISPLAY = `:${String(await inTime("Xvfb", once(display.stdout, "data"))).trim()}`;
    // As in Merak on a machine with no GPU and no session bus.
    const switches = {
      WEBKIT_DISABLE_COMPOSITING_MODE: "1",
      GDK_GL: "disable",
      DBUS_SESSION_BUS_ADDRESS: "disabled:",
    };
    const env = { ...process.env, DISPLAY, GDK_BACKEND: "x11", HOME: folder, ...switches };
    return await work(async (whileOpen) => {
      const startedAt = Date.now();
      const window = spawn(program, { env, stdio: ["ignore", "pipe", "ignore"] });
      try {
        return await whileOpen(Number(await inTime("the first paint", once(window.stdout, "data"))) - startedAt);
      } finally {
        window.kill();
        await sleep(1000);
      }
    });
  } finally {
    display.kill();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Replies a second, when each one starts the next call. */
async function pump(streams, call, inFlightOnEach) {
  let replies = 0;
  for (const { input, output } of streams) {
    output.on("data", (chunk) => {
      const count = inFlightOnEach === 1 ? 1 : countLines(chunk);
      replies += count;
      input.write(call.repeat(count));
    });
    input.write(call.repeat(inFlightOnEach));
  }
  await sleep(1000 * LOAD.warmUp);
  const before = replies;
  const ms = await timed(() => sleep(1000 * LOAD.seconds));
  for (const { input, output } of streams) for (const stream of [output, input]) stream.destroy();
  return { perSecond: (1000 * (replies - before)) / ms, errors: 0 };
}

function pumpPipe(command) {
  const server = spawn(command, { stdio: ["pipe", "pipe", "ignore"] });
  return pump([{ input: server.stdin, output: server.stdout }], toolCall("ping"), Number(LOAD.inFlight));
}

function pumpSockets(url) {
  const body = toolCall("ping");
  const sockets = Array.from({ length: Number(LOAD.inFlight) }, () =>
    connect({ host: url.hostname, port: Number(url.port), noDelay: true }),
  );
  const post = `POST /mcp HTTP/1.1\r\ncontent-length: ${body.length}\r\n\r\n${body}`;
  return pump(
    sockets.map((socket) => ({ input: socket, output: socket })),
    post,
    1,
  );
}

export const floor = {
  launch: () => withBareWindow((open) => medianOf(5, () => open((launch) => launch))),

  list: () => medianOf(5, () => visit(fixture("load-server.mjs", "--tools", "2000"), request("tools/list"))),

  burst: () =>
    medianOf(3, () =>
      withPipe(fixture("load-server.mjs", "--flood", "100000"), async (exchange) => {
        await exchange(request("initialize"));
        return timed(() => exchange(toolCall("flood"), 100_001));
      }),
    ),

  big: () => FRAME_MS,
  structured: () => FRAME_MS,
  history: () => FRAME_MS,

  rest: () =>
    withBareWindow((open) =>
      open(async () => {
        await sleep(5000);
        const pids = processes(/^\S*(bare_window|WebKitWebProcess|WebKitNetworkProcess)/);
        return { cpu: await cpuPercent(pids), mib: pssMib(pids) };
      }),
    ),

  call() {
    const server = pingServer();
    return medianOf(31, () => visit(server, toolCall("ping")));
  },

  load: () => callsASecond(({ command, url }) => (url ? pumpSockets(new URL(url)) : pumpPipe(command))),
};
