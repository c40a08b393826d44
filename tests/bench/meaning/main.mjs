// Measures likeness by meaning in the real window, on Linux: node tests/bench/meaning/main.mjs
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { cpus, loadavg } from "node:os";
import { join } from "node:path";
import { fixture, rpc, until, Window } from "../../e2e/harness/index.mjs";
import { connect, modelFolder } from "../../e2e/sky-helpers.mjs";
import { publicServers } from "./servers.mjs";

const sets = JSON.parse(readFileSync(join(import.meta.dirname, "requests.json"), "utf8"));
const report = (what, figure) => console.log(`${what.padEnd(52)} ${figure}`);
const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];
const spread = (times) => `median ${median(times).toFixed(0)} ms, slowest ${Math.max(...times).toFixed(0)} ms`;

/** In the page: each request's ranking, and the time until the page holds it. */
async function rankAll(requests) {
  const ranked = [];
  for (const request of requests) {
    const start = performance.now();
    const { tools } = await __TAURI_INTERNALS__.invoke("rpc", { command: "nearest_tools", input: { request } });
    ranked.push({ ms: performance.now() - start, names: tools.map(({ item }) => item.key) });
  }
  return ranked;
}

async function reportHits(window, method) {
  for (const [set, wanted] of Object.entries(sets)) {
    const ranked = await window.run(rankAll, Object.keys(wanted));
    const hits = (first) =>
      Object.values(wanted).filter((tools, at) => ranked[at].names.slice(0, first).some((name) => tools.includes(name)))
        .length;
    report(`By ${method}, ${set} requests: first, among three`, `${hits(1)}, ${hits(3)} of ${ranked.length}`);
  }
}

/** In the page: connects, and times the first sky, the sky by `method`, and the longest frame between those two. */
async function timeSky(server, method) {
  const start = performance.now();
  await __TAURI_INTERNALS__.invoke("rpc", { command: "server_connect", input: { server } });
  while (!document.querySelector(".sky-canvas")?.__zoom) await new Promise(requestAnimationFrame);
  const first = performance.now();
  let [last, longest, framesLeft, done] = [first, 0, 10, undefined];
  while (framesLeft > 0) {
    await new Promise(requestAnimationFrame);
    [longest, last] = [Math.max(longest, performance.now() - last), performance.now()];
    if (document.querySelector(`.likeness-note[data-method="${method}"]`)) done ??= last;
    if (done) framesLeft--;
  }
  return { first: first - start, embedded: done - first, longest };
}

/** Five fresh windows, in which no vector and no place is known. */
async function timeSkies(window, method) {
  const runs = [];
  for (let run = 0; run < 5; run++) {
    await window.quit();
    for (const file of ["sky.json", "embeddings/all-MiniLM-L6-v2.vectors-1"])
      rmSync(join(window.home, file), { force: true });
    await window.restart();
    const { id } = (await rpc(window, "servers")).find(({ name }) => name === "hundred");
    runs.push(await window.run(timeSky, id, method));
  }
  return (figure) => spread(runs.map((run) => run[figure]));
}

const window = new Window();
try {
  report("Machine", `${cpus().length} × ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`);
  const [servers, list] = [publicServers(window.folder), join(window.folder, "hundred.json")];
  await window.open({ servers: { ...servers, hundred: fixture("listed-server.mjs", list) } });
  await connect(window, ...Object.keys(servers));
  await reportHits(window, "words");

  // The 85 real tools, and 15 of them again under other names.
  const tools = [];
  for (const server of Object.keys(servers)) {
    const listed = (await rpc(window, "catalog", { server })).items.filter(({ kind }) => kind === "tool");
    for (const { kind, key } of listed)
      tools.push(JSON.parse((await rpc(window, "item", { item: { server, kind, key } })).raw));
  }
  const again = tools.filter((_, at) => at % 5 === 0).map((tool) => ({ ...tool, name: `other_${tool.name}` }));
  writeFileSync(list, JSON.stringify({ tools: [...tools, ...again].slice(0, 100) }));
  report("First sky of 100 tools, without the model", (await timeSkies(window, "words"))("first"));

  await rpc(window, "embeddings_install", { folder: modelFolder() });
  await until("the model", async () => (await rpc(window, "embeddings")).isInstalled);
  const figure = await timeSkies(window, "meaning");
  report("First sky of 100 tools, with the model", figure("first"));
  report("From then to the sky by meaning, loading included", figure("embedded"));
  report("Longest frame meanwhile", figure("longest"));
  report("Ranking a request", spread((await window.run(rankAll, Object.keys(sets.heldOut))).map(({ ms }) => ms)));
  await until("the model to be unloaded", async () => !(await rpc(window, "embeddings")).isLoaded);
  report("Ranking the first request after a rest", `${(await window.run(rankAll, ["go back"]))[0].ms.toFixed(0)} ms`);

  await window.restart();
  await connect(window, ...Object.keys(servers));
  await window.find('.likeness-note[data-method="meaning"]');
  await reportHits(window, "meaning");
} finally {
  await window.close();
}
