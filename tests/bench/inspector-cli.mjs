// Runs the same command lines through `merak --cli` and the official Inspector, and compares what they give.
// inspector-cli.mjs NODE-22 INSPECTOR-PACKAGE-FOLDER
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";

const TESTS = resolve(import.meta.dirname, "..");
const [node, inspector] = process.argv.slice(2);
if (!inspector) {
  console.log("Name Node 22 and the folder of @modelcontextprotocol/inspector to compare with it.");
  process.exit();
}
const programs = [
  [resolve(node), resolve(inspector, "clients/launcher/build/index.js")],
  [resolve(TESTS, process.env.MERAK_BIN_DIR ?? "../target/release", "merak")],
];
const home = mkdtempSync(join(tmpdir(), "merak-bench-"));
const env = {
  PATH: process.env.PATH,
  HOME: home,
  MERAK_HOME: home,
  MERAK_SECRETS: "file",
  DO_NOT_TRACK: "1",
  MCP_INSPECTOR_SECRET_STORE: "memory",
};

const fixture = (file) => join(TESTS, "fixtures", file);
const children = [];
async function listening(file, ...args) {
  const child = spawn("node", [fixture(file), ...args], { stdio: ["ignore", "pipe", "ignore"] });
  children.push(child);
  return String(await once(child.stdout, "data")).trim();
}
const everything = `node ${TESTS}/node_modules/@modelcontextprotocol/server-everything/dist/index.js`;
const [faulty, modern, asking, apps] = ["faulty-server", "modern-server", "asking-server", "apps/server"].map(
  (name) => `node ${fixture(`${name}.mjs`)}`,
);
const [http, sse, locked] = [
  await listening("everything.mjs", "streamableHttp"),
  await listening("everything.mjs", "sse"),
  await listening("faulty-http.mjs", "unauthorized"),
];
const closed = await listening("mirror-http.mjs");
children.pop().kill();
const mcpServers = { b: { command: "node", args: [fixture("faulty-server.mjs")] }, a: { type: "http", url: http } };
writeFileSync(join(home, "mcp.json"), JSON.stringify({ mcpServers }));

const call = "--method tools/call --tool-name";
const lines = [
  ...[
    "initialize",
    "tools/list",
    "resources/list",
    "resources/templates/list",
    "prompts/list",
    "ping",
    "skills/list",
  ].map((method) => `${everything} --method ${method}`),
  `${everything} ${call} get-sum --tool-arg a=007 b=2 --format json`,
  `${everything} ${call} echo --tool-arg message=5`,
  `${everything} ${call} get-structured-content --tool-args-json {"location":"Chicago"}`,
  `${everything} ${call} get-tiny-image --output out --format json`,
  `${everything} --method resources/read --uri demo://resource/static/document/features.md --output out --output-format raw`,
  `${everything} --method prompts/get --prompt-name args-prompt --prompt-args city=Oslo state=5`,
  `${everything} --method logging/setLevel --log-level debug`,
  `${http} ${call} echo --tool-arg message=hi --header X-A:b`,
  `--server-url ${sse} --transport sse ${call} echo --tool-arg message=hi`,
  `${locked} --method tools/list --stored-auth-only`,
  `${closed} --method tools/list`,
  ...["fail", "missing", "refuse", "crash", "ok --app-info", "ok --output no/out"].map(
    (rest) => `${faulty} ${call} ${rest}`,
  ),
  `${faulty} paged --method tools/list`,
  `${faulty} --method prompts/list`,
  `${faulty} mute --method tools/list --connect-timeout 500`,
  `${faulty} x --port 3 ${call} argv`,
  `${faulty} x --method y -- ${call} argv`,
  `${call} argv -- ${faulty} x -q`,
  "no-such-command --method tools/list",
  ...[
    "initialize",
    "tools/list",
    "resources/read --uri star://Dubhe",
    "tools/call --tool-name add --tool-arg a=1 b=2",
  ].map((rest) => `${modern} stdio --protocol-era modern --method ${rest}`),
  `${asking} stdio --method skills/list`,
  `${asking} stdio --method skills/get --uri skill://stargazing/SKILL.md`,
  `${apps} shop a.test ${call} puppet --app-info`,
  `${apps} shop ${call} static --format json`,
  `--config mcp.json --server b ${call} ok`,
  `--config mcp.json ${call} ok`,
  "--config mcp.json --method servers/list --format json",
];

const values = (text) => {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
};

function outcome([command, ...args], line) {
  const file = join(home, "out");
  const run = spawnSync(command, [...args, "--cli", ...line.split(" ")], { cwd: home, env, encoding: "utf8" });
  const written = existsSync(file) && readFileSync(file, "utf8");
  rmSync(file, { force: true });
  const error = values(run.stderr.trim().split("\n").at(-1))?.error?.code;
  const shape = { exit: run.status, error, lines: run.stdout.split("\n").length };
  return { text: run.stdout, meaning: { ...shape, stdout: values(run.stdout), written: values(written) } };
}

const count = { alike: 0, identical: 0 };
for (const line of lines) {
  const [theirs, ours] = programs.map((program) => outcome(program, line));
  if (isDeepStrictEqual(theirs.meaning, ours.meaning)) {
    count.alike++;
    count.identical += theirs.text === ours.text;
  } else {
    const show = ({ meaning }) => JSON.stringify(meaning).slice(0, 1500);
    console.log(`${line.replaceAll(TESTS, "")}\n  Inspector ${show(theirs)}\n  Merak     ${show(ours)}`);
  }
}
console.log(
  `${count.alike} of ${lines.length} agree in exit code, error code and JSON; ${count.identical} byte for byte.`,
);
for (const child of children) child.kill();
rmSync(home, { recursive: true });
