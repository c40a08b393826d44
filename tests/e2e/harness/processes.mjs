import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const TIMEOUT_MS = Number(process.env.MERAK_E2E_TIMEOUT_MS ?? 30_000);

/** Polls until `check` returns something truthy, and returns that. A throw counts as "not yet". */
export async function until(what, check, timeout = TIMEOUT_MS) {
  const deadline = Date.now() + timeout;
  for (;;) {
    let cause;
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${what}`, { cause });
    await sleep(40);
  }
}

/** Gives what `promise` gives, unless that takes longer than `timeout`. */
export function within(timeout, what, promise) {
  // Made now, so that its stack names the caller.
  const late = new Error(`Timed out after ${timeout} ms waiting for ${what}`);
  let timer;
  const gaveUp = new Promise((_, reject) => {
    timer = setTimeout(reject, timeout, late);
  });
  return Promise.race([promise, gaveUp]).finally(() => clearTimeout(timer));
}

/** Starts a process in a group of its own. It logs to a file, since an orphan would hold a pipe open. */
export function start(command, args, { cwd, env, log, extraPipe = false }) {
  const file = openSync(log, "a");
  const stdio = ["ignore", file, file, ...(extraPipe ? ["pipe"] : [])];
  const child = spawn(command, args, { cwd, env: { ...process.env, ...env }, stdio, detached: true });
  closeSync(file);
  return child;
}

/** Ends a process from `start`, with the rest of its group. */
export async function stop(child) {
  if (!child?.pid || child.exitCode !== null || child.signalCode !== null) return;
  const exited = once(child, "exit");
  process.kill(-child.pid, "SIGTERM");
  await within(TIMEOUT_MS, `${child.spawnfile} to end`, exited).catch((error) => {
    process.kill(-child.pid, "SIGKILL");
    throw error;
  });
}
