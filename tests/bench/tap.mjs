// The median time of a tool call to the load server, directly and through `merak tap`: node bench/tap.mjs [MERAK]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const ROUNDS = 5;
const CALLS = 2000;
const merak = process.argv[2] ?? join(import.meta.dirname, "../../target/release/merak");
const server = [process.execPath, join(import.meta.dirname, "../fixtures/load-server.mjs")];
const home = mkdtempSync(join(tmpdir(), "merak-bench-"));
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function microseconds([command, ...args]) {
  const child = spawn(command, args, { env: { ...process.env, MERAK_HOME: home }, stdio: ["pipe", "pipe", "inherit"] });
  const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const times = [];
  for (let id = 0; id < 2 * CALLS; id++) {
    const start = performance.now();
    child.stdin.write(`{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"ping"}}\n`);
    await replies.next();
    times.push((performance.now() - start) * 1000);
  }
  child.stdin.end();
  await once(child, "exit");
  // The first half warms both ends up.
  return median(times.slice(CALLS));
}

const [direct, tapped] = [[], []];
for (let round = 0; round < ROUNDS; round++) {
  direct.push(await microseconds(server));
  tapped.push(await microseconds([merak, "tap", "--", ...server]));
}
rmSync(home, { recursive: true });
const [plain, through] = [median(direct), median(tapped)];
console.log(
  `direct ${plain.toFixed(0)} µs, through the tap ${through.toFixed(0)} µs: ${(through / plain).toFixed(2)}×`,
);
