import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import getPort from "get-port";
import { BINARIES, Page } from "./page.mjs";
import { until } from "./processes.mjs";
import { startSession } from "./session.mjs";

/** The real window, on a display of its own. */
export class Window extends Page {
  #env;
  #url;

  async open({ args = [], servers, env = {}, theme = "dark" } = {}) {
    // Without -noreset, the display refuses a relaunch that comes just as its last window has gone.
    const screen = ["-displayfd", "3", "-screen", "0", "1440x900x24", "-nolisten", "tcp", "-noreset"];
    const [display] = await once(this.spawn("Xvfb", screen, { extraPipe: true }).stdio[3], "data");
    this.#env = {
      DISPLAY: `:${String(display).trim()}`,
      GDK_BACKEND: "x11",
      GTK_THEME: theme === "dark" ? "Adwaita:dark" : "Adwaita",
      TAURI_WEBVIEW_AUTOMATION: "true",
      ...this.prepareHome(servers),
      ...env,
    };
    await this.#startDriver();
    await this.restart(args);
  }

  async #startDriver(...args) {
    const port = await getPort({ host: "127.0.0.1" });
    this.spawn("WebKitWebDriver", ["--host=127.0.0.1", `--port=${port}`, ...args], { env: this.#env });
    this.#url = `http://127.0.0.1:${port}`;
    await until("WebKitWebDriver", async () => (await fetch(`${this.#url}/status`)).ok);
  }

  /** Launches the app without a driver. `options` are those of `spawn`, and may name another `program`. */
  launchApart(args, { program = join(BINARIES, "merak-desktop"), ...options }) {
    return this.spawn(program, args, { ...options, env: { ...this.#env, ...options.env } });
  }

  /**
   * Relaunches the app apart from the driver, which kills an app of its own when the page's process ends.
   * Returns a function that attaches a new session after that. The app is left alone for `pause` milliseconds.
   */
  async restartApart(pause = 0, options = {}) {
    await this.quit();
    const address = `127.0.0.1:${await getPort({ host: "127.0.0.1" })}`;
    this.launchedAt = Date.now();
    this.appApart = this.launchApart([], { ...options, env: { ...options.env, WEBKIT_INSPECTOR_SERVER: address } });
    await sleep(pause);
    const attach = async () => {
      await this.#startDriver(`--target=${address}`);
      await until("a session", () => this.#startSession({}));
    };
    await attach();
    return attach;
  }

  async #startSession(capabilities) {
    this.driver = startSession(this.#url, capabilities);
    await this.driver.getSession();
    return this.find(".pane");
  }

  async quit() {
    await this.driver?.quit();
    this.driver = undefined;
  }

  /** Quits the app if it runs, and launches it with the same home. */
  async restart(args = []) {
    await this.quit();
    const options = { binary: join(BINARIES, "merak-desktop"), args };
    await this.#startSession({ "webkitgtk:browserOptions": options });
  }
}
