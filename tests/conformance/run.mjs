// Runs every client scenario that the official suite requires of a revision: run.mjs [PART-OF-A-NAME]
// Each runs by itself, where the suite also fails it for a warning, a time-out or the client's exit code.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse } from "yaml";

const TESTS = resolve(import.meta.dirname, "..");
const REQUIREMENTS = join(TESTS, "node_modules/@modelcontextprotocol/conformance/requirements");
const MERAK = resolve(TESTS, process.env.MERAK_BIN_DIR ?? "../target/debug", "merak");
const AT_ONCE = 2;

const required = ["2025-11-25", "2026-07-28"].flatMap((revision) =>
  parse(readFileSync(join(REQUIREMENTS, `${revision}.yaml`), "utf8")).client.map((name) => ({ revision, name })),
);
const waiting = required.filter(({ revision, name }) => `${revision} ${name}`.includes(process.argv[2] ?? ""));
const tally = { passed: 0, failed: 0 };

async function run({ revision, name }) {
  const args = ["--command", "node conformance/adapter.mjs", "--scenario", name, "--spec-version", revision];
  const options = { cwd: TESTS, env: { ...process.env, MERAK }, maxBuffer: 64 << 20 };
  const { error, output } = await new Promise((done) =>
    execFile("node", ["conformance/suite.mjs", "client", ...args], options, (error, stdout, stderr) =>
      done({ error, output: stdout + stderr }),
    ),
  );
  // A skipped scenario exits with 0 too.
  const checks = Number(output.match(/^Passed: (\d+)\//m)?.[1]);
  const hasPassed = !error && checks > 0 && output.includes("OVERALL: PASSED");
  tally[hasPassed ? "passed" : "failed"]++;
  console.log(hasPassed ? `ok    ${revision} ${name} (checks: ${checks})` : `FAIL  ${revision} ${name}\n${output}`);
}

// This one measures a delay, so nothing else runs beside it.
const isTimed = ({ name }) => name === "sse-retry";
for (const scenario of waiting.filter(isTimed)) await run(scenario);
const queue = waiting.filter((scenario) => !isTimed(scenario)).values();
await Promise.all(
  Array.from({ length: AT_ONCE }, async () => {
    for (const scenario of queue) await run(scenario);
  }),
);

console.log(`${tally.passed} passed, ${tally.failed} failed`);
process.exitCode = tally.failed === 0 && tally.passed > 0 ? 0 : 1;
