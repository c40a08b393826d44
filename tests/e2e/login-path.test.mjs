import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect, fixture, windowTest } from "./harness/index.mjs";

/** As from a desktop launcher: only the shell's profile, which also prints a greeting, knows the interpreter. */
function launchedFromDesktop({ folder }) {
  const tools = join(folder, "my tools");
  mkdirSync(tools);
  symlinkSync(process.execPath, join(tools, "managed-node"));
  writeFileSync(join(folder, ".bash_profile"), `echo Welcome back\nexport PATH="${tools}:$PATH"\n`);
  const { args } = fixture("faulty-server.mjs");
  return {
    env: { HOME: folder, SHELL: "/bin/bash", PATH: "/usr/bin:/bin" },
    servers: {
      direct: { command: "managed-node", args },
      wrapped: { command: "sh", args: ["-c", 'exec managed-node "$0"', ...args] },
      missing: { command: "no-such-interpreter" },
    },
  };
}

windowTest("servers get the login shell's PATH", launchedFromDesktop, async (window) => {
  await connect(window, "direct");
  await connect(window, "wrapped");
  await window.click(".server-row > .row", "missing");
  await window.find(".server-pane h2", "missing");
  await window.click(".server-pane button", "Connect");
  await window.find(".server-pane", "my tools");
});
