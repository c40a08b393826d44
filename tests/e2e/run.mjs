// Runs each file of window tests in turn. One that fails runs once more, and is named either way:
// these tests race a real window against real servers, and one lost race should not hide every other result.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";

const passes = (file) =>
  spawnSync(process.execPath, ["--test", "--test-reporter=spec", join(import.meta.dirname, file)], { stdio: "inherit" })
    .status === 0;

const files = readdirSync(import.meta.dirname).filter((name) => name.endsWith(".test.mjs"));
const failedOnce = files.filter((file) => !passes(file));
const failedTwice = failedOnce.filter((file) => !passes(file));
for (const file of failedOnce) {
  console.log(failedTwice.includes(file) ? `FAILED twice: ${file}` : `UNSTEADY, passed on its second run: ${file}`);
}
console.log(`${files.length - failedTwice.length} of ${files.length} test files passed`);
process.exitCode = failedTwice.length > 0 ? 1 : 0;
