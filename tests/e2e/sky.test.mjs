import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { everything, filesystem, fixture, Key, until, windowTest } from "./harness/index.mjs";
import {
  atRest,
  call,
  camera,
  choose,
  clickStar,
  connect,
  labelled,
  labels,
  places,
  pointAt,
  rpc,
  tracker,
  watchCanvas,
} from "./sky-helpers.mjs";

const withFiles = (window) => ({ servers: { files: filesystem(window.folder), everything: everything(), tracker } });
const faulty = { servers: { faulty: fixture("faulty-server.mjs") } };
const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

function assertNoOverlap(all) {
  for (const [index, a] of all.entries()) {
    const under = all
      .slice(index + 1)
      .find((b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom);
    assert.equal(under, undefined, `${a.text} overlaps ${under?.text}`);
  }
}

/** How much redder than blue the ink around a star is. A star by itself is bluish. */
const warmth = (window, star) =>
  window.run(({ x, y }) => {
    const canvas = document.querySelector(".sky-canvas");
    const { left, top } = canvas.getBoundingClientRect();
    const { data } = canvas.getContext("2d").getImageData(x - left - 12, y - top - 12, 24, 24);
    const opacity = (at) => data[at - (at % 4) + 3] / 255;
    return data.reduce((sum, value, at) => sum + value * [1, 0, -1, 0][at % 4] * opacity(at), 0) / 576;
  }, star);

const hoverUntil = (window, point, text) =>
  until(text, async () => {
    await pointAt(window, await point()).perform();
    return (await window.texts(".sky-card")).find((card) => card.includes(text));
  });

windowTest("a star is selected, unfolds its schema, and pulses when it is run", withFiles, async (window) => {
  await window.find(".sky-empty", "No server is connected");
  await watchCanvas(window);
  await connect(window, "files");
  await clickStar(window, "read_text_file");
  await window.find(".detail-title", "read_text_file");
  await labelled(window, "read_text_file", "path", "head", "tail", "→ content", "list_directory");
  await atRest(window);
  assertNoOverlap(await labels(window));

  const path = join(window.folder, "note.txt");
  writeFileSync(path, "a line to read");
  await window.fill('[data-field="path"] .input', path);
  await window.run(() => seen.rings.splice(0).length);
  const picture = () => window.run(() => document.querySelector(".sky-canvas").toDataURL());
  const beforeTheCall = await picture();
  await window.click("button", "Run");
  await window.find(".result-status", "ok");
  const star = (await places(window)).get("read_text_file");
  await until("a ring to spread from the star", async () => {
    const rings = await window.run(() => seen.rings);
    return rings.some((ring) => apart(ring, star) < 1 && ring.radius > 25);
  });
  await atRest(window);
  assert.ok((await picture()) === beforeTheCall, "the pulse has left a trace");
  await hoverUntil(window, () => star, "1 call, on average");
});

windowTest("a schema that unfolds near the legend keeps its labels off it", withFiles, async (window) => {
  await window.resize(1200, 760);
  await watchCanvas(window);
  await connect(window, "everything");
  await labelled(window, "echo");
  await atRest(window);
  const [canvas, legend] = await window.run(() =>
    [".sky-canvas", ".sky-legend ul"].map((part) => document.querySelector(part).getBoundingClientRect().toJSON()),
  );
  const covered = { text: "the legend", left: 0, right: canvas.width, top: legend.top - canvas.top, bottom: Infinity };
  for (const height of [40, 50, 60, 70]) {
    const { x, y } = (await places(window)).get("gzip-file-as-resource");
    const to = { x: Math.round(x + 30), y: Math.round(legend.top - height) };
    await pointAt(window, { x: x + 30, y })
      .press()
      .move(to)
      .release()
      .perform();
    await clickStar(window, "gzip-file-as-resource");
    await atRest(window);
    assertNoOverlap([covered, ...(await labelled(window, "name", "data"))]);
    await window.press(Key.ESCAPE);
  }
});

windowTest("keys move between stars, search picks them out, and the camera fits again", withFiles, async (window) => {
  await watchCanvas(window);
  await connect(window, "files");
  await clickStar(window, "get_file_info");
  const stars = await places(window);
  const selected = async () => (await window.texts(".sky-spoken"))[0].split(",")[0];
  for (const [key, axis, sign] of [
    [Key.ARROW_LEFT, "x", -1],
    [Key.ARROW_DOWN, "y", 1],
    [Key.ARROW_RIGHT, "x", 1],
  ]) {
    const from = await selected();
    await window.press(key);
    await until("the next star", async () => (await selected()) !== from);
    assert.equal(Math.sign(stars.get(await selected())[axis] - stars.get(from)[axis]), sign);
  }
  await window.press(Key.ESCAPE);
  await window.press("0");
  await atRest(window);

  const fitted = await camera(window);
  await window.press("+");
  await until("a closer view", async () => (await camera(window)).k > fitted.k * 1.5);
  await atRest(window);
  const close = await camera(window);
  await pointAt(window, { x: 500, y: 300 }).press().move({ x: 560, y: 330 }).release().perform();
  await until("a pan", async () => Math.round((await camera(window)).x - close.x) === 60);
  await window.click('[aria-label="Fit (0)"]');
  await until("the whole sky", async () => apart(await camera(window), fitted) < 0.01);

  await window.fill(".search input", "read_m");
  await window.find(".sky-note", "2 of 14 match");
  await until("only the matches to be named", async () => {
    return (
      (await labels(window))
        .map(({ text }) => text)
        .sort()
        .join() === "read_media_file,read_multiple_files"
    );
  });
});

windowTest("lines say which relation they are, and schemas show unions and recursion", withFiles, async (window) => {
  await watchCanvas(window);
  await connect(window, "tracker");
  const between = (from, to) => async () => {
    const stars = await places(window);
    return { x: (stars.get(from).x + stars.get(to).x) / 2, y: (stars.get(from).y + stars.get(to).y) / 2 };
  };
  assert.match(await hoverUntil(window, between("create_issue", "close_issue"), "Output fits input"), /issue_id/);
  await hoverUntil(window, between("search_issues", "ui://tracker/board"), "A tool and its app");

  await clickStar(window, "search_issues");
  await labelled(window, "filter", "Compare", "All", "items ↺", "cursor", "→ total");
  await window.click(".tab", "Schema");
  await window.find(".schema-graph-node.optional", "maximum 100");
  await window.find(".schema-graph-node", "Recursive: the same as filter");

  await connect(window, "files");
  await choose(window, "Arrange", "by words");
  await window.find(".sky-legend li", "tracker");
  const { sky } = await rpc(window, "sky", { arrangement: "meaning" });
  assert.ok(sky.lines.some(({ from, to }) => sky.stars[from].server !== sky.stars[to].server));
  const twin = async () => (await places(window, "meaning")).get("write_file");
  await hoverUntil(window, twin, "has a tool of the same name");
});

windowTest(
  "a failure marks its star, a call in flight glows, and a range of rows is traced",
  faulty,
  async (window) => {
    await watchCanvas(window);
    await connect(window, "faulty");
    await labelled(window, "fail");
    const stars = await places(window);
    const isWarm = async (key) => (await warmth(window, stars.get(key))) > 0;
    const blueness = async (key) => -(await warmth(window, stars.get(key)));
    assert.deepEqual([await isWarm("fail"), await isWarm("never")], [false, false]);

    for (const tool of ["ok", "fail", "argv"]) await call(window, "faulty", tool);
    await atRest(window);
    assert.deepEqual([await isWarm("fail"), await isWarm("ok")], [true, false]);

    const item = { server: "faulty", kind: "tool", key: "never" };
    const id = await rpc(window, "call_start", { item, arguments: "{}" });
    await hoverUntil(window, () => stars.get("never"), "1 in flight");
    await until("a glow", () => isWarm("never"));
    await rpc(window, "call_cancel", { id });
    await atRest(window);
    assert.equal(await isWarm("never"), false);

    await choose(window, "Size", "calls");
    await atRest(window);
    assert.ok((await blueness("ok")) > (await blueness("crash")), "a called star is the larger");

    await window.click(".timeline-row", "fine");
    for (let row = 0; row < 2; row++) await window.press(Key.ARROW_DOWN, Key.SHIFT);
    await window.find(".sky-note", "Tracing 3 calls");
    await labelled(window, "1", "2", "3", "ok", "fail", "argv");
  },
);

const load = (tools) => ({ servers: { load: fixture("load-server.mjs", "--tools", String(tools)) } });

async function assertStill(window, before, added) {
  await atRest(window);
  const now = await places(window);
  const height = await window.run(() => document.querySelector(".sky-canvas").clientHeight);
  assert.deepEqual(
    [...now.keys()].filter((key) => !before.has(key)),
    [added],
  );
  for (const [key, place] of before) assert.ok(apart(place, now.get(key)) < height / 20, key);
}

async function settled(window, server) {
  await watchCanvas(window);
  await connect(window, server);
  await window.find(".sky-canvas");
  await atRest(window);
  return places(window);
}

windowTest("stars keep their places when a running server adds a tool", faulty, async (window) => {
  const before = await settled(window, "faulty");
  await call(window, "faulty", "grow");
  await labelled(window, "grown");
  await assertStill(window, before, "grown");
});

windowTest("stars keep their places when the app is restarted with one more tool", load(24), async (window) => {
  const before = await settled(window, "load");
  await rpc(window, "server_save", { name: "load", server: "load", profile: load(25).servers.load, secret: [] });
  await window.restart();
  await settled(window, "load");
  await assertStill(window, before, "add_order_24");
});

windowTest("a damaged file of places is reported and left as it is", load(3), async (window) => {
  const path = join(window.home, "sky.json");
  writeFileSync(path, "{ broken");
  await window.restart();
  await settled(window, "load");
  await labelled(window, "ping");
  await window.find("body", "sky.json");
  assert.equal(readFileSync(path, "utf8"), "{ broken");
});

windowTest(
  "five thousand tools are named by region, then one by one as the view closes in",
  load(5000),
  async (window) => {
    await watchCanvas(window);
    await connect(window, "load");
    // Twelve crowds, and the three heaviest stars.
    assert.equal((await labelled(window, "ticket", "flight")).length, 15);
    await window.click(".server-row", "load");
    await window.click(".item-row", "find_order_0");
    await labelled(window, "find_order_0", "order_id");
    await atRest(window);
    const close = await labels(window);
    assert.ok(close.length > 30, `${close.length} labels`);
    assertNoOverlap(close);
  },
);

windowTest(
  "a crowded sky becomes sharp after a zoom while a call is in flight",
  { servers: { ...load(5000).servers, ...faulty.servers } },
  async (window) => {
    await watchCanvas(window);
    await connect(window, "load", "faulty");
    await labelled(window, "ticket");
    await rpc(window, "call_start", { item: { server: "faulty", kind: "tool", key: "never" }, arguments: "{}" });
    await window.find(".timeline-row", "pending");
    const crowdNames = async () => JSON.stringify((await labels(window)).filter(({ text }) => text === "ticket"));
    for (const key of ["+", "0", "+"]) {
      const before = await crowdNames();
      await window.type(".sky-canvas", key);
      await until("the names to be set anew", async () => (await crowdNames()) !== before);
    }
  },
);

windowTest("the sky is exported as SVG and PNG", withFiles, async (window) => {
  await connect(window, "files", "everything");
  // The system's file dialog is out of WebDriver's reach, so its answer is given here.
  await window.run((folder) => {
    const original = fetch;
    globalThis.fetch = (url, request) =>
      String(url).endsWith("/pick_path")
        ? Promise.resolve(
            Response.json(`${folder}/${JSON.parse(request.body).suggestion}`, { headers: { "Tauri-Response": "ok" } }),
          )
        : original(url, request);
  }, window.folder);
  const exported = async (format) => {
    await window.click('[aria-label="Export or lay out"]');
    await window.click(".menu-item", `Export as ${format.toUpperCase()}`);
    await window.find("body", `sky.${format}`);
    return readFileSync(join(window.folder, `sky.${format}`));
  };
  const texts = await window.run(
    (svg) =>
      [...new DOMParser().parseFromString(svg, "image/svg+xml").querySelectorAll("text")].map(
        (node) => node.textContent,
      ),
    String(await exported("svg")),
  );
  assert.ok(
    ["FILES", "EVERYTHING", "read_text_file"].every((text) => texts.includes(text)),
    String(texts),
  );
  const png = await exported("png");
  assert.equal(png.toString("latin1", 1, 4), "PNG");
  assert.equal(png.readUInt32BE(16), 2 * (await window.run(() => document.querySelector(".sky-canvas").clientWidth)));
});

windowTest(
  "with reduced motion, nothing is animated",
  (window) => {
    const settings = join(window.folder, "config/gtk-3.0");
    mkdirSync(settings, { recursive: true });
    writeFileSync(join(settings, "settings.ini"), "[Settings]\ngtk-enable-animations=false\n");
    return faulty;
  },
  async (window) => {
    await watchCanvas(window);
    await connect(window, "faulty");
    await labelled(window, "never");
    await rpc(window, "call_start", { item: { server: "faulty", kind: "tool", key: "never" }, arguments: "{}" });
    const star = (await places(window)).get("never");
    await until("a glow", async () => (await warmth(window, star)) > 0);
    await atRest(window);
    const radii = await window.run(() => [...new Set(seen.rings.map(({ radius }) => radius))]);
    assert.ok(radii.length <= 2, `rings of ${radii.length} sizes`);
  },
);
