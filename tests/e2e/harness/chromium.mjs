import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import getPort from "get-port";
import { BINARIES, Page, TESTS } from "./page.mjs";
import { until } from "./processes.mjs";
import { startSession } from "./session.mjs";

const OFFLINE = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--no-first-run",
  "--no-proxy-server",
  "--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/** The page in headless Chromium, the engine of Windows' webview, as `cargo xtask dev` serves it. */
export class Chromium extends Page {
  async open({ args = [], servers } = {}) {
    const env = { ...this.prepareHome(servers), MERAK_BIN_DIR: BINARIES, HOME: this.folder };
    this.spawn(process.execPath, [join(TESTS, "../ui/dev.mjs"), ...args], { env });
    const port = await getPort({ host: "127.0.0.1" });
    this.spawn("chromedriver", [`--port=${port}`], { env });
    const url = `http://127.0.0.1:${port}`;
    await until("chromedriver", async () => (await fetch(`${url}/status`)).ok);
    const options = {
      binary: String(execFileSync("sh", ["-c", "command -v chromium"])).trim(),
      args: ["--headless", "--window-size=1440,900", `--user-data-dir=${join(this.folder, "chromium")}`, ...OFFLINE],
    };
    // Chromium's own sandbox does not start as root.
    if (process.getuid() === 0) options.args.push("--no-sandbox");
    this.driver = startSession(url, { "goog:chromeOptions": options, "goog:loggingPrefs": { browser: "SEVERE" } });
    await this.driver.get(await until("the link", () => readFileSync(this.log, "utf8").match(/^Open (\S+)\n/m)[1]));
    await this.find(".pane", "", 120_000);
  }

  /** What the console has shown as errors since this was last asked. */
  async errors() {
    return (await this.driver.manage().logs().get("browser")).map(({ message }) => message);
  }
}
