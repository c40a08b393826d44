import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Chromium } from "./chromium.mjs";
import { BINARIES, TESTS } from "./page.mjs";
import { until, within } from "./processes.mjs";
import { Window } from "./window.mjs";

export { Key } from "selenium-webdriver";
export * from "./steps.mjs";
export { BINARIES, TESTS, until, Window };

/** A test with a window of its own, opened with `options`. A failure leaves a screenshot and prints the log. */
export const windowTest = (...test) => pageTest(Window, ...test);

export const chromiumTest = (...test) => pageTest(Chromium, ...test);

function pageTest(Engine, name, options, body) {
  test(name, async (t) => {
    const window = new Engine();
    const openAndTest = async () => {
      await window.open(typeof options === "function" ? await options(window) : options);
      await body(window, t);
    };
    try {
      // The runner's own time limit would leave the window open, and with it the whole run.
      await within(240_000, "the test to end", openAndTest());
    } catch (error) {
      const picture = join(BINARIES, "e2e-failures", `${name.replace(/\W+/g, "-")}.png`);
      await within(20_000, "a screenshot", window.screenshot(picture)).then(
        () => t.diagnostic(`Screenshot: ${picture}`),
        () => t.diagnostic("The window gave no screenshot"),
      );
      t.diagnostic(readFileSync(window.log, "utf8").slice(-4000));
      throw error;
    } finally {
      await window.close();
    }
  });
}

const official = (name) => join(TESTS, "node_modules/@modelcontextprotocol", name, "dist/index.js");

// Profiles of stdio servers, for `servers`. `target(profile)` gives the same as command-line arguments.
export const filesystem = (folder) => ({ command: "node", args: [official("server-filesystem"), folder] });
export const everything = () => ({ command: "node", args: [official("server-everything"), "stdio"] });
export const fixture = (file, ...args) => ({ command: "node", args: [join(TESTS, "fixtures", file), ...args] });
export const target = ({ command, args }) => ["--", command, ...args];

/** Starts an HTTP fixture that ends with the window, and returns the URL that it prints. */
export function httpFixture(window, file, ...args) {
  const log = join(window.folder, `${randomUUID()}.log`);
  window.spawn("node", fixture(file, ...args).args, { log });
  return until(file, () => readFileSync(log, "utf8").match(/^(http:\S+)\n/m)?.[1]);
}

/** The saved profiles, without the ids that Merak gives them. */
export function savedProfiles(window) {
  const withoutIds = (key, value) => (key === "merakId" ? undefined : value);
  return JSON.parse(readFileSync(join(window.home, "profiles.json"), "utf8"), withoutIds).mcpServers;
}
