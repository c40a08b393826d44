import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { By, Key } from "selenium-webdriver";
import { start, stop, until, within } from "./processes.mjs";

export const TESTS = resolve(import.meta.dirname, "../..");
export const BINARIES = resolve(TESTS, process.env.MERAK_BIN_DIR ?? "../target/debug");

/** Two clicks on one spot within this time are a double click. */
const DOUBLE_CLICK_MS = 550;

/** Merak's page in some browser engine, with a temporary home. Selectors are CSS. */
export class Page {
  folder = mkdtempSync(join(tmpdir(), "merak-e2e-"));
  home = join(this.folder, "home");
  log = join(this.folder, "window.log");
  /** Selenium's WebDriver, for whatever the methods below do not cover. */
  driver;
  #children = [];
  #lastClick;

  /** Starts a helper process that ends with this window. */
  spawn(command, args, options = {}) {
    const child = start(command, args, { log: this.log, ...options });
    this.#children.push(child);
    return child;
  }

  /** Saves `servers`, in the `mcpServers` shape, as the profiles. Returns the environment that Merak gets. */
  prepareHome(servers) {
    mkdirSync(this.home, { recursive: true });
    if (servers) writeFileSync(join(this.home, "profiles.json"), JSON.stringify({ version: 1, mcpServers: servers }));
    return {
      MERAK_HOME: this.home,
      // Keeps the tests out of the developer's keychain.
      MERAK_SECRETS: "file",
      // And out of their hosts' configs.
      MERAK_HOSTS_HOME: this.folder,
      XDG_CONFIG_HOME: join(this.folder, "config"),
      XDG_DATA_HOME: join(this.folder, "data"),
      XDG_CACHE_HOME: join(this.folder, "cache"),
    };
  }

  async reload() {
    await this.driver.navigate().refresh();
    await this.find(".pane");
  }

  async close() {
    await within(30_000, "the page to close", this.driver?.quit()).catch(() => {});
    const failures = [];
    for (const child of this.#children.reverse()) await stop(child).catch((error) => failures.push(error));
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
    if (failures.length > 0) throw failures[0];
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

  /** Clicks once. If the element moves from under the pointer, that is a fault of the page, and the test fails. */
  async click(selector, text = "") {
    const { element, x, y } = await this.#clickable(selector, text);
    const last = this.#lastClick;
    if (last && Math.hypot(x - last.x, y - last.y) < 10)
      await sleep(Math.max(0, last.time + DOUBLE_CLICK_MS - Date.now()));
    await element.click();
    this.#lastClick = { x, y, time: Date.now() };
    // A click may end the page, and then it has landed.
    const missed = await this.run(() => globalThis.missedClick).catch(() => null);
    if (missed) throw new Error(`${selector} ${text} moved from under the pointer, which hit ${missed}`);
  }

  /** `pause` is the time between the two clicks, in which the page may answer the first. */
  async doubleClick(selector, text = "", pause = 120) {
    const { x, y } = await this.#clickable(selector, text);
    await this.driver.actions().move({ x, y, duration: 0 }).press().release().pause(pause).press().release().perform();
    this.#lastClick = { x, y, time: Date.now() };
  }

  #clickable(selector, text) {
    return until(`${selector} ${text} to be clickable`, async () => {
      const element = await this.#query(selector, text);
      const point = element && (await this.run(aimAt, element));
      return point && { element, ...point };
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
    writeFileSync(path, await within(10_000, "a screenshot", this.driver.takeScreenshot()), "base64");
  }
}

/** Runs in the page. Gives the middle of an element that is enabled and uncovered, and notes a click that misses it. */
function aimAt(element) {
  if (element.matches(":disabled")) return null;
  const middle = () => {
    const { left, top, right, bottom } = element.getClientRects()[0];
    const [x, y] = [Math.max(left, 0) + Math.min(right, innerWidth), Math.max(top, 0) + Math.min(bottom, innerHeight)];
    const point = { x: Math.floor(x / 2), y: Math.floor(y / 2) };
    return element.contains(document.elementFromPoint(point.x, point.y)) ? point : null;
  };
  if (!middle()) element.scrollIntoView({ block: "center", inline: "nearest" });
  const point = middle();
  const note = ({ target }) => {
    globalThis.missedClick = element.contains(target) ? null : target.outerHTML.slice(0, 200);
  };
  globalThis.missedClick = null;
  if (point) addEventListener("pointerdown", note, { capture: true, once: true });
  return point;
}
