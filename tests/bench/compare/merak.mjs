// Merak's real window under Xvfb, and its command line.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { environment, MERAK } from "../../e2e/agent-helpers.mjs";
import { fixture, openItem, target, until, Window } from "../../e2e/harness/index.mjs";
import { call, rpc } from "../../e2e/sky-helpers.mjs";
import { callsASecond, jsonOf, KNOWN_DELAYS, LOAD } from "./load.mjs";
import {
  BIG_STRUCTURE,
  BIG_TEXT,
  cpuPercent,
  equipPage,
  MERAK_PROCESSES,
  medianOf,
  pingServer,
  processes,
  processTime,
  pssMib,
  TIME_LIMIT_MS,
  timed,
} from "./measure.mjs";

const load = (...flags) => fixture("load-server.mjs", ...flags);

async function withWindow(servers, work) {
  const window = new Window();
  try {
    await window.open({ servers });
    await window.driver.manage().setTimeouts({ script: TIME_LIMIT_MS });
    await window.run(equipPage);
    await sleep(1000);
    return await work(window);
  } finally {
    await window.close();
  }
}

const medianOfWindows = (rounds, servers, work) => medianOf(rounds, () => withWindow(servers, work));

async function connect(window) {
  await window.click(".server-row > .row");
  await window.find(".server-pane button", "Connect");
  return window.run(() =>
    bench.watch(async () => {
      bench.find(".server-pane button", "Connect").click();
      await bench.shown(() => bench.find(".item-list", "Tools · ") && bench.find(".sky-canvas")?.__zoom);
    }),
  );
}

/** Runs a tool from its form, until each [selector, text] is on the screen. */
async function runUntil(window, tool, ...signs) {
  await connect(window);
  await openItem(window, tool);
  await sleep(1000);
  return window.run(
    (signs) =>
      bench.watch(async () => {
        bench.find(".detail .button.primary").click();
        await bench.shown(() => signs.every((sign) => bench.find(...sign)));
      }),
    signs,
  );
}

const matched = async (window, filter) => (await rpc(window, "timeline_page", { filter, offset: 0, limit: 1 })).matched;

/** Runs in the page: the slowest of some jumps, field filters and text searches. */
async function explore() {
  const slowest = async (cases, work) => {
    let most = 0;
    for (const each of cases) {
      const start = performance.now();
      await work(each);
      most = Math.max(most, performance.now() - start);
    }
    return most;
  };
  const changes = (read, act) => {
    const before = read();
    act();
    return bench.shown(() => read() !== before);
  };
  const rows = bench.find(".timeline-rows");
  const jump = async (share) => {
    const total = Number(bench.find(".timeline-count").textContent.replace(/\D/g, ""));
    const firstShown = () => Number(bench.find(".timeline-row").id.replace(/\D/g, ""));
    rows.scrollTop = share * (rows.scrollHeight - rows.clientHeight);
    await bench.shown(() => Math.abs(firstShown() - share * total) < 100);
  };
  const input = bench.find('[aria-label="Filter"]');
  const filter = (text) =>
    changes(
      () => bench.find(".timeline-count").textContent,
      () => {
        Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(input, text);
        input.dispatchEvent(new Event("input", { bubbles: true }));
      },
    );
  return {
    scroll: await slowest(
      Array.from({ length: 50 }, (_, index) => ((index * 31) % 50) / 50),
      jump,
    ),
    field: await slowest(
      ["method:tools/call", "method:notifications", "is:error", "size:>200 server:load", "duration:>1ms"],
      filter,
    ),
    text: await slowest(["6007", "indexer-4", "absent-word"], filter),
  };
}

const history = (captures) =>
  withWindow({}, async (window) => {
    const home = join(window.folder, "history");
    for (let made = 0; made < captures; made++) {
      execFileSync(MERAK, ["call", "flood", ...target(load("--flood", "20000"))], {
        env: environment(home),
        stdio: "ignore",
      });
    }
    const paths = readdirSync(join(home, "captures")).map((name) => join(home, "captures", name));
    const open = await timed(async () => {
      await rpc(window, "timeline_show", { captures: paths });
      await window.find(".timeline-row");
    });
    await sleep(2000);
    const times = await window.run(explore);
    // The rules are still reading the captures whose rows came into view.
    await sleep(10_000);
    return { open, ...times, rows: await matched(window, ""), mib: pssMib(processes(MERAK_PROCESSES)) };
  });

const bigResult = (flags) =>
  medianOfWindows(3, { load: load(...flags) }, async (window) => {
    const count = `${Number(flags[1]).toLocaleString("en")} items`;
    const { ms, shownAt, stall } = await runUntil(window, "big", [".json-line", count]);
    const [row] = (await rpc(window, "timeline_page", { filter: "name:big", offset: 0, limit: 1 })).rows;
    return { ms, afterLastByte: shownAt - row.time - row.duration, stall, bytes: row.bytes };
  });

export const merak = {
  launch: () =>
    medianOfWindows(5, { load: load() }, async (window) => {
      await window.quit();
      await sleep(1000);
      await window.restartApart(3000);
      await window.find(".server-row");
      const paintedAt = () =>
        performance.timeOrigin + performance.getEntriesByName("first-contentful-paint")[0].startTime;
      return (await window.run(paintedAt)) - window.launchedAt;
    }),

  list: () => medianOfWindows(5, { load: load("--tools", "2000") }, async (window) => (await connect(window)).ms),

  burst: () =>
    medianOfWindows(3, { load: load("--flood", "100000") }, async (window) => ({
      ...(await runUntil(window, "flood", [".result-body", "FLOOD-DONE"], [".timeline-count", "100,0"])),
      kept: await matched(window, "method:notifications/message"),
    })),

  big: () => bigResult(BIG_TEXT),
  structured: () => bigResult(BIG_STRUCTURE),

  history: async () => ({ small: await history(5), large: await history(50) }),

  rest: () =>
    withWindow({ load: load() }, async (window) => {
      await connect(window);
      await sleep(5000);
      const pids = processes(MERAK_PROCESSES);
      return { cpu: await cpuPercent(pids), mib: pssMib(pids) };
    }),

  call: () => withoutWindow((env) => processTime(31, [MERAK, "call", "ping", ...target(pingServer())], env, "PONG")),

  load: () =>
    withoutWindow((env) =>
      callsASecond(({ command, url }) => {
        const plan = ["--concurrency", LOAD.inFlight, "--warmup", LOAD.warmUp, "--seconds", LOAD.seconds];
        return jsonOf([MERAK, "load", "ping", "--json", ...plan, ...(url ? ["--url", url] : ["--", command])], env);
      }),
    ),

  /** The largest error of a percentile, in percent, with a number in flight and at a rate. */
  percentiles: () =>
    withoutWindow((env) => {
      const server = [process.execPath, join(import.meta.dirname, "slow_server.mjs")];
      const errors = ["--concurrency=32", "--rate=200"].flatMap((pace) => {
        const plan = ["wait", "step={{counter%100}}", "--requests", "1000", pace];
        const { latencyMs } = jsonOf([MERAK, "load", ...plan, "--json", "--", ...server], env);
        return Object.entries(KNOWN_DELAYS).map(([name, known]) => 100 * Math.abs(latencyMs[name] / known - 1));
      });
      return Math.max(...errors);
    }),

  many() {
    const names = Array.from({ length: 50 }, (_, index) => `load-${index}`);
    return withWindow(Object.fromEntries(names.map((name) => [name, load("--tools", "10")])), async (window) => {
      const ms = await timed(async () => {
        for (const server of names) await rpc(window, "server_connect", { server });
        await until("50 connections", async () => (await window.count(".server-row .tokens")) === 50, TIME_LIMIT_MS);
      });
      let answered = 0;
      for (const name of names) answered += (await call(window, name, "ping")).state === "ok";
      return { ms, answered };
    });
  },

  /** How far before a kill in mid-burst the capture ends. */
  killed: () =>
    withoutWindow(async (env) => {
      const child = spawn(MERAK, ["call", "flood", ...target(load("--flood", "9000000"))], { env, stdio: "ignore" });
      await sleep(1500);
      const killedAt = Date.now();
      child.kill("SIGKILL");
      await once(child, "exit");
      const last = execFileSync("sh", ["-c", '"$0" log last --json | tail -n 1', MERAK], { env });
      return killedAt - new Date(JSON.parse(last).time).getTime();
    }),
};

async function withoutWindow(work) {
  const unopened = new Window();
  try {
    return await work(environment(unopened.home));
  } finally {
    await unopened.close();
  }
}
