import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import getPort from "get-port";
import { By, Capabilities, Key, WebDriver } from "selenium-webdriver";
import { Executor, HttpClient } from "selenium-webdriver/http/index.js";
import { endAim, takeAim } from "./aim.mjs";
import { start, stop, until } from "./processes.mjs";

export const TESTS = resolve(import.meta.dirname, "../..");
export const BINARIES = resolve(TESTS, process.env.MERAK_BIN_DIR ?? "../target/debug");

/** The real window on a display of its own, with a temporary home. Selectors are CSS. */
export class Window {
  folder = mkdtempSync(join(tmpdir(), "merak-e2e-"));
  home = join(this.folder, "home");
  log = join(this.folder, "window.log");
  /** Selenium's WebDriver, for whatever the methods below do not cover. */
  driver;
  #children = [];
  #env;
  #url;

  /** Starts a helper process that ends with this window. */
  spawn(command, args, options = {}) {
    const child = start(command, args, { log: this.log, ...options });
    this.#children.push(child);
    return child;
  }

  /** `servers` is saved as the profiles before the first launch, in the `mcpServers` shape. */
  async open({ args = [], servers, env = {}, theme = "dark" } = {}) {
    mkdirSync(this.home, { recursive: true });
    if (servers) writeFileSync(join(this.home, "profiles.json"), JSON.stringify({ version: 1, mcpServers: servers }));
    const screen = ["-displayfd", "3", "-screen", "0", "1440x900x24", "-nolisten", "tcp"];
    const [display] = await once(this.spawn("Xvfb", screen, { extraPipe: true }).stdio[3], "data");
    this.#env = {
      DISPLAY: `:${String(display).trim()}`,
      GDK_BACKEND: "x11",
      GTK_THEME: theme === "dark" ? "Adwaita:dark" : "Adwaita",
      TAURI_WEBVIEW_AUTOMATION: "true",
      MERAK_HOME: this.home,
      // Keeps the tests out of the developer's keychain.
      MERAK_SECRETS: "file",
      // And out of their hosts' configs.
      MERAK_HOSTS_HOME: this.folder,
      XDG_CONFIG_HOME: join(this.folder, "config"),
      XDG_DATA_HOME: join(this.folder, "data"),
      XDG_CACHE_HOME: join(this.folder, "cache"),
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

  /**
   * Relaunches the app apart from the driver, which kills an app of its own when the page's process ends.
   * Returns a function that attaches a new session after that. The app is left alone for `pause` milliseconds.
   */
  async restartApart(pause = 0) {
    await this.quit();
    const address = `127.0.0.1:${await getPort({ host: "127.0.0.1" })}`;
    this.launchedAt = Date.now();
    this.spawn(join(BINARIES, "merak-desktop"), [], { env: { ...this.#env, WEBKIT_INSPECTOR_SERVER: address } });
    await sleep(pause);
    const attach = async () => {
      await this.#startDriver(`--target=${address}`);
      await until("a session", () => this.#startSession({}));
    };
    await attach();
    return attach;
  }

  async #startSession(capabilities) {
    this.driver = WebDriver.createSession(new Executor(new HttpClient(this.#url)), new Capabilities(capabilities));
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

  async reload() {
    await this.driver.navigate().refresh();
    await this.find(".pane");
  }

  async close() {
    await this.driver?.quit().catch(() => {});
    for (const child of this.#children.reverse()) await stop(child);
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Runs a function in the page. */
  run(script, ...args) {
    return this.driver.executeScript(script, ...args);
  }

  /** Waits for an element, the first whose text includes `text` if that is given. */
  find(selector, text = "", timeout = undefined) {
    return until(`${selector} ${text}`, () => this.#query(selector, text), timeout);
  }

  #query(selector, text) {
    return this.run(
      (selector, text) => {
        const all = [...document.querySelectorAll(selector)];
        return (
          all.find((node) => text && node.textContent === text) ?? all.find((node) => node.textContent.includes(text))
        );
      },
      selector,
      text,
    );
  }

  gone(selector, text = "") {
    return until(`${selector} ${text} to go`, async () => !(await this.#query(selector, text)));
  }

  async count(selector) {
    return (await this.driver.findElements(By.css(selector))).length;
  }

  texts(selector) {
    return this.run((selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent), selector);
  }

  async value(selector) {
    return (await this.find(selector)).getProperty("value");
  }

  click(selector, text = "") {
    return until(`a click on ${selector} ${text}`, async () => {
      const element = await this.#query(selector, text);
      if (!element || !(await this.run(takeAim, element))) return false;
      await element.click().catch(async (error) => {
        await this.run(endAim);
        throw error;
      });
      // A click may end the page, and then it has landed.
      return this.run(endAim).catch(() => true);
    });
  }

  /** Types key by key, after what is there. */
  async type(selector, ...keys) {
    await (await this.find(selector)).sendKeys(...keys);
  }

  /** Types key by key, in place of what is there. */
  async fill(selector, text) {
    await this.click(selector);
    await this.press("a", Key.CONTROL);
    await this.press(Key.BACK_SPACE);
    if (text) await this.type(selector, text);
  }

  /** Presses a key wherever the focus is. */
  press(key, modifier) {
    const actions = this.driver.actions();
    return (modifier ? actions.keyDown(modifier).sendKeys(key).keyUp(modifier) : actions.sendKeys(key)).perform();
  }

  async setTheme(theme) {
    await this.run((theme) => document.documentElement.setAttribute("data-theme", theme), theme);
    await this.find(`html[data-scheme="${theme}"]`);
  }

  async resize(width, height) {
    await this.driver.manage().window().setRect({ width, height });
    await until("the new size", async () => (await this.run(() => innerWidth)) === width);
  }

  async screenshot(path) {
    mkdirSync(dirname(path), { recursive: true });
    // The driver waits for a repaint, which a still page never gives it.
    await this.run(() => void document.body.animate({ opacity: [1, 0.999] }, 3000));
    const gaveUp = sleep(10_000, null, { ref: false }).then(() => Promise.reject(new Error("No screenshot in 10 s")));
    writeFileSync(path, await Promise.race([this.driver.takeScreenshot(), gaveUp]), "base64");
  }
}
