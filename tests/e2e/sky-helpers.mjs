import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { BINARIES, rpc, until } from "./harness/index.mjs";

export { rpc };

export const tracker = { command: "node", args: [join(import.meta.dirname, "sky-tracker.mjs")] };

/** The embedding model's files. They are downloaded from Hugging Face once, and kept beside the build. */
export function modelFolder() {
  const env = { ...process.env, MERAK_HOME: join(BINARIES, "../model-home") };
  return JSON.parse(execFileSync(join(BINARIES, "merak"), ["embeddings", "install", "--json"], { env })).path;
}

/** Connects saved servers, and waits until each is on the screen with its cost. */
export async function connect(window, ...names) {
  for (const server of names) await rpc(window, "server_connect", { server });
  for (const server of names) {
    await until(`the lists of ${server}`, async () => {
      const { loading, items } = await rpc(window, "catalog", { server });
      return !loading && items.length > 0;
    });
  }
  await until("the costs", async () => (await window.count(".server-row .tokens")) >= names.length);
}

/** Runs a tool as the form would, and returns the call once it has ended. */
export async function call(window, server, key, values = {}) {
  const id = await rpc(window, "call_start", {
    item: { server, kind: "tool", key },
    arguments: JSON.stringify(values),
  });
  return until(key, async () =>
    (await rpc(window, "calls")).find((call) => call.id === id && call.state !== "pending"),
  );
}

export async function choose(window, select, option) {
  await window.click(`[data-select="${select}"]`);
  await window.click(".menu-item", option);
}

/** The camera, which d3-zoom keeps on the canvas. */
export const camera = (window) => window.run(() => ({ ...document.querySelector(".sky-canvas").__zoom }));

/** Where each star is in the window, by its key. */
export async function places(window, arrangement = "server") {
  await window.find(".sky-canvas");
  const { sky } = await rpc(window, arrangement === "flow" ? "sky_flow" : "sky", { arrangement });
  const { x, y, k } = await camera(window);
  const { left, top } = await window.run(() => document.querySelector(".sky-canvas").getBoundingClientRect().toJSON());
  return new Map(sky.stars.map((star) => [star.key, { x: left + x + star.x * k, y: top + y + star.y * k }]));
}

export const pointAt = (window, { x, y }) =>
  window.driver.actions().move({ x: Math.round(x), y: Math.round(y), duration: 0 });

export async function clickStar(window, key) {
  await until(`the pointer to rest on ${key}`, async () => {
    const place = (await places(window)).get(key);
    await pointAt(window, place).perform();
    const [name] = await window.texts(".sky-card strong");
    return name === key && isDeepStrictEqual(place, (await places(window)).get(key));
  });
  await window.driver.actions().click().perform();
  await window.find(".sky-spoken", `${key},`);
}

/** From now on, notes the text and rings that each canvas is given, and counts the sky's frames. */
export function watchCanvas(window) {
  return window.run(() => {
    const seen = { texts: new Map(), patches: new Set(), rings: [], frames: 0 };
    globalThis.seen = seen;
    const before = (name, note) => {
      const original = CanvasRenderingContext2D.prototype[name];
      CanvasRenderingContext2D.prototype[name] = function (...args) {
        note(this, ...args);
        return original.apply(this, args);
      };
    };
    before("clearRect", ({ canvas }) => {
      seen.texts.set(canvas, []);
      if (canvas.isConnected) seen.frames++;
    });
    before("fillText", (context, text, x, y) => {
      const { width, actualBoundingBoxAscent: up, actualBoundingBoxDescent: down } = context.measureText(text);
      seen.texts.get(context.canvas)?.push({ text, left: x, right: x + width, top: y - up, bottom: y + down });
    });
    // A frame in which only a few stars change is a patch, which repeats the text beneath it.
    before("drawImage", ({ canvas }, source) => {
      if (!canvas.isConnected || !seen.patches.has(source)) return;
      seen.texts.delete(source);
      seen.frames++;
    });
    before("translate", ({ canvas }, x, y) => (x < 0 || y < 0) && seen.patches.add(canvas));
    before("arc", ({ canvas }, x, y, radius) => {
      if (!canvas.isConnected && !seen.patches.has(canvas)) return;
      const { left, top } = document.querySelector(".sky-canvas").getBoundingClientRect();
      seen.rings.push({ x: x + left, y: y + top, radius });
    });
  });
}

/** The labels now on the sky, but for the spaced-out letters of servers' names. */
export const labels = (window) =>
  window.run(() => [...seen.texts.values()].flat().filter(({ text }) => !/^[^a-z\d]$/.test(text)));

export const labelled = (window, ...wanted) =>
  until(`the labels ${wanted}`, async () => {
    const all = await labels(window);
    return wanted.every((text) => all.some((label) => label.text === text)) && all;
  });

/** Waits until the sky has drawn nothing for thirty of the display's frames. */
export const atRest = (window) =>
  until("the sky to rest", () =>
    window.run(async () => {
      const { frames } = seen;
      for (let frame = 0; frame < 30; frame++) await new Promise(requestAnimationFrame);
      return seen.frames === frames;
    }),
  );
