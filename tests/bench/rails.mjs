// Warm calls to `merak serve rails` against cold Rails commands, and a reply's size: node bench/rails.mjs [MERAK]
import { spawnSync } from "node:child_process";
import { appendFileSync, cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";

const ROUNDS = 7;
const merak = resolve(process.argv[2] ?? join(import.meta.dirname, "../../target/release/merak"));
const folder = mkdtempSync(join(tmpdir(), "merak-bench-"));
const app = join(folder, "app");
cpSync(join(import.meta.dirname, "../fixtures/rails-app"), app, { recursive: true });
const env = { ...process.env, MERAK_HOME: folder, RAILS_ENV: "test" };
const client = new Client({ name: "bench", version: "1.0.0" });
await client.connect(new StdioClientTransport({ command: merak, args: ["serve", "rails", "--root", app], env }));

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function cold([command, ...args], status = 0) {
  const run = spawnSync(command, args, { cwd: app, env, encoding: "utf8" });
  if (run.status !== status) throw new Error(`${command} ${args.join(" ")}: ${run.stdout}${run.stderr}`);
  return run.stdout;
}

async function warm(name, args, status) {
  const { text } = (await client.callTool({ name, arguments: args })).content[0];
  const { ok, data } = JSON.parse(text);
  if (!ok || data.status !== status) throw new Error(text);
  return text;
}

async function milliseconds(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The two sides alternate, so that a busy moment slows both. The first round only warms up. */
async function compare(label, command, call, before = () => {}) {
  const [colds, warms] = [[], []];
  for (let round = 0; round <= ROUNDS; round++) {
    before();
    colds.push(await milliseconds(() => cold(command)));
    warms.push(await milliseconds(() => warm(...call)));
  }
  const [slow, fast] = [median(colds.slice(1)), median(warms.slice(1))];
  console.log(`${label}: cold ${slow.toFixed(0)} ms, warm ${fast.toFixed(1)} ms: ${(slow / fast).toFixed(1)}×`);
}

/** Fifty tests of which the 37th fails, named as tests usually are. */
function fiftyTests(write) {
  const stars = ["Alpha Centauri", "Barnard Star", "Cor Caroli", "Deneb Algedi", "Kaus Australis"];
  const forms = ["as it is", "in capitals", "in lower case", "with spaces around it", "with a full stop"];
  const inForm = [(s) => s, (s) => s.toUpperCase(), (s) => s.toLowerCase(), (s) => ` ${s} `, (s) => `${s}.`];
  return Array.from({ length: 50 }, (_, index) => {
    const [star, form, build] = [stars[index % 5], Math.floor(index / 5) % 5, index < 25 ? "new" : "create!"];
    const name = `makes a slug of ${build === "new" ? "new" : "saved"} ${star} ${forms[form]}`;
    const slug = star.toLowerCase().replace(" ", index === 36 ? "_" : "-");
    return write(name, `Star.${build}(name: "${inForm[form](star)}").slug`, `"${slug}"`);
  }).join("");
}

async function tokens(label, path, source, command) {
  writeFileSync(join(app, path), source);
  const reply = await warm("rails_spec_run", { paths: [path] }, "failed");
  const [full, brief] = [countTokens(cold([...command, path], 1)), countTokens(reply)];
  const saved = (100 * (1 - brief / full)).toFixed(1);
  console.log(`${label}, 50 tests and one failure: ${full} tokens verbose, ${brief} in the reply: ${saved}% fewer`);
  console.log(`  ${reply}`);
}

const status = JSON.parse(await warm("rails_runtime_status", {})).data;
console.log(`Ruby ${status.ruby_version}, Rails ${status.rails_version}, booted in ${status.boot_duration_ms} ms`);
const editModel = () => appendFileSync(join(app, "app/models/star.rb"), "# edited\n");
for (const [label, path, command] of [
  ["Minitest", "test/models/star_test.rb", ["bin/rails", "test"]],
  ["RSpec", "spec/models/star_spec.rb", ["bundle", "exec", "rspec"]],
]) {
  const call = ["rails_spec_run", { paths: [path] }, "passed"];
  await compare(label, [...command, path], call);
  await compare(`${label} after an edit`, [...command, path], call, editModel);
}
const describe = "p Star.columns, Star.reflect_on_all_associations.map(&:name), Star.validators, Star.defined_enums";
const fields = ["columns", "associations", "validators", "enums"];
await compare("Model", ["bin/rails", "runner", describe], ["rails_model", { name: "Star", fields }]);
await compare("Routes", ["bin/rails", "routes"], ["rails_routes", { engines: "include" }]);

const tests = fiftyTests((name, got, slug) => `  test "${name}" do\n    assert_equal ${slug}, ${got}\n  end\n`);
const minitest = `require "test_helper"\nclass SlugTest < ActiveSupport::TestCase\n${tests}end\n`;
await tokens("Minitest", "test/models/slug_test.rb", minitest, ["bin/rails", "test", "--verbose"]);
const specs = fiftyTests((name, got, slug) => `  it "${name}" do\n    expect(${got}).to eq ${slug}\n  end\n`);
const rspec = `RSpec.describe Star do\n${specs}end\n`;
await tokens("RSpec", "spec/models/slug_spec.rb", rspec, ["bundle", "exec", "rspec", "--format", "documentation"]);

await client.close();
rmSync(folder, { recursive: true });
