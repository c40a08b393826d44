// The official Inspector in headless Chromium, on loopback and with a home folder of its own.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";
import { fixture } from "../../e2e/harness/index.mjs";
import { callsASecond, jsonOf, LOAD } from "./load.mjs";
import {
  BIG_STRUCTURE,
  BIG_TEXT,
  cpuPercent,
  equipPage,
  inTime,
  medianOf,
  pingServer,
  processes,
  processTime,
  pssMib,
  TIME_LIMIT_MS,
  TooSlow,
  timed,
} from "./measure.mjs";

const LAUNCHER = join(
  import.meta.dirname,
  "node_modules/@modelcontextprotocol/inspector/clients/launcher/build/index.js",
);
const SWITCH = "input[role=switch]:not(:disabled)";
const OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"];

async function inHome(work) {
  const HOME = mkdtempSync(join(tmpdir(), "inspector-"));
  const quiet = { DO_NOT_TRACK: "1", MCP_AUTO_OPEN_ENABLED: "false", MCP_INSPECTOR_SECRET_STORE: "memory" };
  try {
    return await work({ PATH: process.env.PATH, HOME, HOST: "127.0.0.1", ...quiet });
  } finally {
    rmSync(HOME, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Opens the browser first, as most people have one open, and times the launch from there. */
const withPage = (flags, work) =>
  inHome(async (env) => {
    const executablePath = String(execFileSync("sh", ["-c", "command -v chromium"])).trim();
    const browser = await chromium.launch({ executablePath, env, args: OFFLINE });
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    page.setDefaultTimeout(TIME_LIMIT_MS);
    const config = join(env.HOME, "mcp.json");
    writeFileSync(
      config,
      JSON.stringify({ mcpServers: { load: { type: "stdio", ...fixture("load-server.mjs", ...flags) } } }),
    );
    let backend;
    try {
      const launch = await timed(async () => {
        backend = spawn(process.execPath, [LAUNCHER, "--web", "--config", config], {
          env,
          stdio: ["ignore", "pipe", "ignore"],
        });
        await page.goto(await inTime("the Inspector's address", printedUrl(backend)), { waitUntil: "commit" });
        await page.waitForFunction((selector) => document.querySelector(selector), SWITCH);
      });
      await page.evaluate(equipPage);
      return await inTime("the Inspector", work(page, launch));
    } finally {
      await browser.close();
      if (backend?.kill()) await once(backend, "exit");
    }
  });

async function printedUrl(backend) {
  for await (const line of createInterface(backend.stdout)) {
    const url = line.match(/http:\S+_TOKEN=\w+/)?.[0];
    if (url) return backend.stdout.resume() && url;
  }
  throw new Error("The Inspector ended without printing its address");
}

const connect = (page) =>
  page.evaluate(
    (selector) =>
      bench.watch(async () => {
        const toolsTab = () => bench.find("header input[value=Tools]");
        bench.find(selector).click();
        await bench.shown(toolsTab);
        toolsTab().click();
        await bench.shown(() => /^Tools \([1-9]/.test(bench.find("h2", "Tools (")?.textContent));
      }),
    SWITCH,
  );

async function runUntil(page, tool, sign) {
  await page.locator("main button", { hasText: tool }).first().click();
  await sleep(1000);
  return page.evaluate(
    (sign) =>
      bench.watch(async () => {
        bench.find("button", "Execute Tool").click();
        await bench.shown(() => bench.find("main", sign));
      }),
    sign,
  );
}

/** Nothing, if the result is not shown in time. */
const bigResult = (flags) =>
  withPage(flags, async (page) => {
    await connect(page);
    return runUntil(page, "big", "BIG-DONE");
  }).catch((error) => (error instanceof TooSlow ? undefined : Promise.reject(error)));

export const inspector = {
  launch: () => medianOf(5, () => withPage([], (_, launch) => launch)),

  list: () => medianOf(5, () => withPage(["--tools", "2000"], async (page) => (await connect(page)).ms)),

  burst: () =>
    medianOf(3, () =>
      withPage(["--flood", "100000"], async (page) => {
        await connect(page);
        await page
          .getByRole("radiogroup", { name: "Monitoring screen" })
          .getByText("Protocol", { exact: true })
          .click();
        return runUntil(page, "flood", "FLOOD-DONE");
      }),
    ),

  big: () => bigResult(BIG_TEXT),
  structured: () => bigResult(BIG_STRUCTURE),

  rest: () =>
    withPage([], async (page) => {
      await connect(page);
      await sleep(5000);
      const pids = processes(/chromium|launcher\/build/);
      return { cpu: await cpuPercent(pids), mib: pssMib(pids) };
    }),

  call() {
    const { command, args } = pingServer();
    const line = [
      process.execPath,
      LAUNCHER,
      "--cli",
      command,
      ...args,
      "--method",
      "tools/call",
      "--tool-name",
      "ping",
    ];
    return inHome((env) => processTime(11, line, env, "PONG"));
  },

  load: () =>
    inHome((env) =>
      callsASecond(({ command, url }) => {
        const call = ["--method", "tools/call", "--tool-name", "ping", "--format", "json"];
        const load = [
          "--load-concurrency",
          LOAD.inFlight,
          "--load-warmup",
          LOAD.warmUp,
          "--load-duration",
          LOAD.seconds,
        ];
        const { result } = jsonOf(
          [process.execPath, LAUNCHER, "--cli", command ?? url, ...call, "--load", ...load],
          env,
        );
        return { perSecond: result.throughput, errors: result.requests - result.ok };
      }),
    ),
};
