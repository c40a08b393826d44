// A search of the installed Rails sources, against parsing them with the parser gem: node bench/ruby.mjs [MERAK]
// Merak's times are of the whole process. The gem's are of parsing alone, after Ruby has started and loaded it.
import { execFileSync, spawnSync } from "node:child_process";
import { dirname, join } from "node:path";

const [SEARCHES, PARSES] = [9, 3];
const PATTERN = "(send nil :raise (const ?_ :ArgumentError) ...)";
const merak = process.argv[2] ?? join(import.meta.dirname, "../../target/release/merak");
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function ruby(script) {
  const library = join(import.meta.dirname, "../ruby/gem_trees.rb");
  return JSON.parse(execFileSync("ruby", ["-r", library, "-rjson", "-rbenchmark", "-e", script]));
}

const folders = ruby("puts GemTrees.rails_folders.to_json");
const root = dirname(folders[0]);

// The gem's trees also give the number of matches to expect.
const parse = () =>
  ruby(`
    files = GemTrees.files(GemTrees.rails_folders)
    count = lambda do |node|
      next 0 unless node.is_a?(Parser::AST::Node)
      receiver, name, first = *node
      next 1 if node.type == :send && !receiver && name == :raise && first&.type == :const && first.to_a[1] == :ArgumentError
      node.children.sum(&count)
    end
    matches = 0
    time = files.sum(Benchmark::Tms.new) do |file|
      tree = nil
      Benchmark.measure { tree = GemTrees.parse(file) }.tap { matches += count[tree] }
    end
    puts({ wall: time.real, cpu: time.total, matches:, files: files.size, bytes: files.sum { File.size(_1) } }.to_json)`);

function search() {
  const params = { name: "search_ruby_ast", arguments: { pattern: PATTERN, paths: folders } };
  const input = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })}\n`;
  const script = 'TIMEFORMAT="%R %U %S"; time "$0" serve ruby --root "$1"';
  const run = spawnSync("bash", ["-c", script, merak, root], {
    input,
    encoding: "utf8",
    env: { ...process.env, LC_ALL: "C" },
  });
  if (run.status !== 0) throw new Error(run.stderr);
  const [wall, user, system] = run.stderr.trim().split(" ").map(Number);
  return { wall, cpu: user + system, matches: JSON.parse(JSON.parse(run.stdout).result.content[0].text).total };
}

const parses = Array.from({ length: PARSES }, parse);
const searches = Array.from({ length: SEARCHES }, search);
const [{ files, bytes, matches }] = parses;
if (searches.some((run) => run.matches !== matches)) {
  throw new Error(`The gem's trees hold ${matches} matches, and Merak found ${searches[0].matches}`);
}
console.log(`${files} files, ${(bytes / 1e6).toFixed(1)} MB, ${matches} matches of ${PATTERN}`);
for (const clock of ["wall", "cpu"]) {
  const [gem, ours] = [parses, searches].map((runs) => median(runs.map((run) => run[clock] * 1000)));
  console.log(
    `${clock}: the gem parses in ${gem.toFixed(0)} ms, Merak searches in ${ours.toFixed(0)} ms: ${(gem / ours).toFixed(0)}×`,
  );
}
