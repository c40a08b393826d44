// What both load tests are run against, and how.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inTime, medianOf, TIME_LIMIT_MS } from "./measure.mjs";

export const LOAD = { inFlight: "32", warmUp: "1", seconds: "5" };

/** With steps from 1 to 100, the slow server's delays have these percentiles. */
export const KNOWN_DELAYS = { p50: 150, p95: 240, p99: 248 };

/** The JSON that a program prints. */
export const jsonOf = ([command, ...args], env) =>
  JSON.parse(
    execFileSync(command, args, { env, encoding: "utf8", timeout: TIME_LIMIT_MS, stdio: ["ignore", "pipe", "ignore"] }),
  );

/** Calls a second on each transport. `run` gets a command or a URL, and gives the rate and the number of errors. */
export async function callsASecond(run) {
  const folder = mkdtempSync(join(tmpdir(), "instant-"));
  const command = join(folder, "instant_server");
  execFileSync("cc", ["-O2", "-o", command, join(import.meta.dirname, "instant_server.c")]);
  const http = spawn(command, ["http"], { stdio: ["ignore", "pipe", "inherit"] });
  const rateOn = async (server) => {
    const { perSecond, errors } = await run(server);
    if (errors > 0) throw new Error(`${errors} calls failed on ${JSON.stringify(server)}`);
    return perSecond;
  };
  try {
    const url = String(await inTime("the server's URL", once(http.stdout, "data"))).trim();
    return await medianOf(3, async () => ({ stdio: await rateOn({ command }), http: await rateOn({ url }) }));
  } finally {
    http.kill();
    rmSync(folder, { recursive: true });
  }
}
