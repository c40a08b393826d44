// What an AppImage's launcher does to Merak must not reach what Merak starts.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BINARIES, until, windowTest } from "./harness/index.mjs";
import { rpc } from "./sky-helpers.mjs";

/** A folder like a mounted image, with the steps of the real runtime and launcher that matter here. */
function imageIn(folder) {
  const [root, project] = [join(folder, ".mount_Merak"), join(folder, "my project")];
  for (const made of [join(root, "usr/bin"), project]) mkdirSync(made, { recursive: true });
  for (const name of ["merak", "merak-desktop"]) copyFileSync(join(BINARIES, name), join(root, "usr/bin", name));
  const launcher = join(root, "AppRun");
  const script = `#!/bin/bash
export APPDIR="${root}" ARGV0="$0"
export PYTHONHOME="$APPDIR/usr/" PYTHONPATH="$APPDIR/usr/share/pyshared/:$PYTHONPATH"
export LD_LIBRARY_PATH="$APPDIR/usr/lib/:" PATH="$APPDIR/usr/bin/:$PATH"
exec env --chdir="$APPDIR/usr" merak-desktop "$@"`;
  writeFileSync(launcher, script, { mode: 0o755 });
  return { root, project, launcher };
}

const servers = { telling: { command: "sh", args: ["-c", "env > partial && mv partial environment"] } };
const env = { PYTHONPATH: "/my/modules" };

async function assertUndisturbed({ root, project }) {
  const environment = await until("the server", () => readFileSync(join(project, "environment"), "utf8"));
  assert.ok(!environment.includes(root), environment);
  assert.deepEqual(environment.match(/^(PYTHONHOME|PYTHONPATH|ARGV0).*/gm), ["PYTHONPATH=/my/modules"]);
}

windowTest("the window's servers start as they would outside the image", { servers }, async (window) => {
  const image = imageIn(window.folder);
  await window.restartApart(0, { program: image.launcher, cwd: image.project, env });
  assert.equal(readlinkSync(`/proc/${window.appApart.pid}/cwd`), join(image.root, "usr"), "WebKit needs this folder");
  await rpc(window, "server_connect", { server: "telling" });
  await assertUndisturbed(image);
});

windowTest("a link named merak is the command line, and a host's config names it", { servers }, async (window) => {
  const image = imageIn(window.folder);
  const link = join(image.project, "merak");
  symlinkSync(image.launcher, link);
  window.launchApart(["list", "tools", "--server", "telling"], { program: link, cwd: image.project, env });
  await assertUndisturbed(image);

  const options = { env: { PATH: `${image.project}:${process.env.PATH}`, ...window.prepareHome() } };
  const config = execFileSync(link, ["profile", "export", "telling", "--host", "cursor", "--tap"], options);
  assert.equal(JSON.parse(config).mcpServers.telling.command, link);
});
