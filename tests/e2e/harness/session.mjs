import { Capabilities, WebDriver } from "selenium-webdriver";
import { Executor, HttpClient } from "selenium-webdriver/http/index.js";
import { within } from "./processes.mjs";

/** Longer than any script may run. A driver waits for ever on an app that hangs. */
const COMMAND_LIMIT_MS = 150_000;

class LimitedExecutor extends Executor {
  execute(command) {
    return within(COMMAND_LIMIT_MS, `the driver's ${command.getName()}`, super.execute(command));
  }
}

/** A session with the WebDriver server at `url`, in which a command that gets no answer fails by its name. */
export function startSession(url, capabilities) {
  return WebDriver.createSession(new LimitedExecutor(new HttpClient(url)), new Capabilities(capabilities));
}
