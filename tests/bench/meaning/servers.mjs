// Five public servers, 85 tools in all. Run `npm ci` in this folder first. They are only listed, and need no key.
import { join } from "node:path";
import { everything, filesystem } from "../../e2e/harness/index.mjs";

const installed = (name) => ({ command: "node", args: [join(import.meta.dirname, "node_modules/.bin", name)] });

export const publicServers = (folder) => ({
  playwright: installed("playwright-mcp"),
  notion: installed("notion-mcp-server"),
  filesystem: filesystem(folder),
  memory: installed("mcp-server-memory"),
  everything: everything(),
});
