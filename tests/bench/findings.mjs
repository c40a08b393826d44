// How long all the rules take over heavy captures: node bench/findings.mjs [MERAK]
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const ROUNDS = 5;
const merak = process.argv[2] ?? join(import.meta.dirname, "../../target/release/merak");
const server = ["--", process.execPath, join(import.meta.dirname, "../fixtures/load-server.mjs")];
const home = mkdtempSync(join(tmpdir(), "merak-bench-"));
const run = (...args) => execFileSync(merak, args, { env: { ...process.env, MERAK_HOME: home }, stdio: "ignore" });

const WORKLOADS = {
  "100,000 notifications": ["call", "flood", "--json", ...server, "--flood", "100000"],
  "a 30 MB result": ["call", "big", "--json", ...server, "--rows", "150000"],
  "5,000 tools": ["list", "tools", "--json", ...server, "--tools", "5000"],
};

for (const [name, record] of Object.entries(WORKLOADS)) {
  run(...record);
  const times = Array.from({ length: ROUNDS }, () => {
    const start = performance.now();
    run("check", "last", "--json");
    return performance.now() - start;
  });
  console.log(`merak check on a capture of ${name}: ${times.toSorted((a, b) => a - b)[ROUNDS >> 1].toFixed(0)} ms`);
}
rmSync(home, { recursive: true });
