import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { BINARIES, TESTS } from "./harness/index.mjs";

export const MERAK = join(BINARIES, "merak");
export const environment = (home) => ({ ...process.env, MERAK_HOME: home, MERAK_SECRETS: "file" });

export function temporaryFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), "merak-agent-"));
  t.after(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** An agent on the official client, with `merak serve inspector` as its server. */
export async function startAgent(home, ...flags) {
  const args = ["serve", "inspector", ...flags];
  const transport = new StdioClientTransport({ command: MERAK, args, env: environment(home), stderr: "pipe" });
  const agent = { client: new Client({ name: "agent", version: "1.0.0" }), transport, stderr: "", heard: "" };
  transport.stderr.on("data", (chunk) => {
    agent.stderr += chunk;
  });
  await agent.client.connect(transport);
  agent.use = async (name, given = {}) => {
    const { content, isError } = await agent.client.callTool({ name: `insp_${name}`, arguments: given });
    const [text, steering] = content.map((block) => block.text);
    const media = content.filter((block) => block.type !== "text");
    agent.heard += text;
    return { reply: JSON.parse(text), text, steering, media, isError };
  };
  return agent;
}

/** Writes the server that the agent is working on. `tools` is the source of an object of functions. */
export function writeServer(path, tools) {
  const library = pathToFileURL(join(TESTS, "fixtures/raw-stdio.mjs"));
  writeFileSync(
    path,
    `import { greeting, send, serve, text, tool, write } from "${library}";
    let count = 0;
    const tools = ${tools};
    serve({
      initialize: () => greeting("workshop"),
      "tools/list": () => ({ tools: Object.keys(tools).map((name) => tool(name)) }),
      "tools/call": (message, line) => tools[message.params.name](message, line),
    });`,
  );
  return { command: "node", args: [path] };
}

export function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
