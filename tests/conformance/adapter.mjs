// The client that the suite runs: adapter.mjs URL. It chooses the calls and passes on the scenario's credentials.
// Everything on the wire comes from `merak`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

const scenario = process.env.MCP_CONFORMANCE_SCENARIO;
const given = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const home = mkdtempSync(join(tmpdir(), "merak-conformance-"));
process.on("exit", () => rmSync(home, { recursive: true, force: true }));

const keyFile = given.private_key_pem && join(home, "key.pem");
if (keyFile) writeFileSync(keyFile, given.private_key_pem);
const options = Object.entries({
  url: process.argv.at(-1),
  protocol: process.env.MCP_CONFORMANCE_PROTOCOL_VERSION,
  json: true,
  answer: "accept",
  root: home,
  proxy: "none",
  "sign-in": "print",
  "client-id": given.client_id,
  "client-secret": given.client_secret,
  "private-key": keyFile,
  "client-credentials": scenario.includes("client-credentials"),
  "client-metadata-url": scenario === "auth/basic-cimd" && "https://conformance-test.local/client-metadata.json",
}).flatMap(([name, value]) => (value ? [value === true ? `--${name}` : `--${name}=${value}`] : []));

/** Runs a command, and plays the user who opens the address that it prints. */
async function merak(...args) {
  const env = { ...process.env, MERAK_HOME: home, MERAK_SECRETS: "file" };
  const child = spawn(process.env.MERAK, [...args, ...options], { env, stdio: ["ignore", "pipe", "pipe"] });
  createInterface(child.stderr).on("line", (line) => {
    console.error(line);
    const address = line.match(/Sign in at (\S+)/)?.[1];
    if (address) fetch(address).then((page) => page.text(), console.error);
  });
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, "close")]);
  if (code !== 0) process.exit(code ?? 1);
  return output;
}

const list = async (kind) => JSON.parse(await merak("list", kind))[kind];
const call = (name, values = {}) => merak("call", name, "--args", JSON.stringify(values));

async function callEach(tools) {
  for (const tool of tools) await call(tool.name);
}

const SCRIPTS = {
  initialize: () => list("tools"),
  "request-metadata": () => list("tools"),
  "json-schema-ref-no-deref": () => list("tools"),
  tools_call: () => call("add_numbers", { a: 2, b: 3 }),
  async "http-standard-headers"() {
    await callEach(await list("tools"));
    for (const { uri } of await list("resources")) await merak("read", uri);
    for (const { name } of await list("prompts")) await merak("prompt", name);
  },
  async "http-custom-headers"() {
    for (const { name, arguments: values } of given.toolCalls) await call(name, values);
  },
  async "http-invalid-tool-headers"() {
    // The table says which tools Merak rejects; the JSON is the server's list as it came.
    options.splice(options.indexOf("--json"), 1);
    const rows = (await merak("list", "tools")).trim().split("\n").slice(1);
    for (const row of rows.filter((row) => !row.includes("invalid: "))) await call(row.split(" ")[0], { region: "eu" });
  },
};

await (SCRIPTS[scenario] ?? (async () => callEach(await list("tools"))))();
