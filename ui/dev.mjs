// Serves the page with hot reload, and starts the dev server behind it with this script's arguments.
import { spawn } from "node:child_process";
import { join } from "node:path";
import { createServer } from "vite";

const vite = await createServer({ root: import.meta.dirname, server: { host: "127.0.0.1", cors: false } });
await vite.listen();
const { port } = vite.httpServer.address();

const program = join(process.env.MERAK_BIN_DIR, "merak-dev-server");
const server = spawn(program, ["--page-port", String(port), ...process.argv.slice(2)], { stdio: "inherit" });
server.on("exit", (code) => process.exit(code ?? 1));
