import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect, fixture, until, windowTest } from "./harness/index.mjs";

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

const openFiles = (pid) => readdirSync(`/proc/${pid}/fd`).map((file) => readlinkSync(`/proc/${pid}/fd/${file}`));

const childrenOf = (pid) =>
  readdirSync(`/proc/${pid}/task`).flatMap(
    (thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8").match(/\d+/g) ?? [],
  );

// D-Bus opens such a pipe as the window starts, and waits for its end.
windowTest("neither a server nor its reaper holds a pipe that the window has left inheritable", {}, async (window) => {
  await window.quit();
  const app = window.launchApart(["--", "sleep", "600"], { extraPipe: true });
  const pipe = readlinkSync(`/proc/${app.pid}/fd/3`);
  assert.match(pipe, /^socket:/);
  for (const start of ["sleep\x00600", "/bin/sh\x00-c\x00read"]) {
    const isIt = (pid) => readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(start);
    const isStarted = (pid) => readlinkSync(`/proc/${pid}/exe`) !== readlinkSync(`/proc/${app.pid}/exe`);
    const child = await until(start, () => childrenOf(app.pid).find((pid) => isStarted(pid) && isIt(pid)));
    assert.ok(!(await until("its files", () => openFiles(child))).includes(pipe), start);
  }
});
