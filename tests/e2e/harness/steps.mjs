// What a user does, in the window's own words.
import { Key } from "selenium-webdriver";
import { until } from "./processes.mjs";

export const labelled = (label) => `[aria-label=${JSON.stringify(label)}]`;

/** The text box of a form's field, by its path, such as `kids[0].name`. */
export const field = (path) => `.form textarea${labelled(path)}`;

export async function addServer(window, pasted, name) {
  await window.click(labelled("Add: server"));
  await window.type(labelled("Command line or URL"), pasted);
  await until("the pasted text to be read", () => window.value(labelled("Name")));
  await window.fill(labelled("Name"), name);
  await window.press(Key.ENTER);
  await window.gone(".dialog");
}

export async function connect(window, name) {
  await window.click(".server-row > .row", name);
  await window.find(".server-pane h2", name);
  await window.click(".server-pane button", "Connect");
  await connected(window, name);
}

export const connected = (window, name) => window.find('.server-row[data-state="connected"]', name);

export const openTab = (window, name) => window.click("[role=tab]", name);

export async function openItem(window, name) {
  await window.click(".item-row code", name);
  await until(`the form of ${name}`, async () => (await window.texts(".item-header h2"))[0] === name);
}

/** Presses the item's main button, and waits for a new call to reach `state`. */
export async function run(window, state = "ok") {
  await window.run(() => document.querySelector(".result-body").classList.add("earlier"));
  await window.click(".detail .button.primary");
  await window.gone(".result-body.earlier");
  await window.find(".result-status", `${state} ·`, 120_000);
}

export async function choose(window, trigger, option) {
  await window.click(trigger);
  await window.click(".menu-item", option);
  await window.gone(".popover");
}

/** The rows of the filter before stay in sight until those of this one have come. */
export async function filterTimeline(window, filter) {
  await window.fill(labelled("Filter"), filter);
  await until("the filter's rows", async () => (await window.value(labelled("Filter"))) === filter);
  await window.find('.timeline-body[aria-busy="false"]');
}

/** Filters the timeline and opens the first row whose text includes `text`. */
export async function openMessage(window, filter, text) {
  await filterTimeline(window, filter);
  await window.click(".timeline-row", text);
  const row = await window.find('.timeline-row[aria-selected="true"]', text);
  await window.find(`.message[data-row="${(await row.getAttribute("id")).replace("timeline-row-", "")}"]`);
}

/** Runs the palette's first entry for `typed`, once that is the one that reads `first`. */
export async function command(window, typed, first = typed) {
  await window.press("p", Key.CONTROL);
  await window.type(".palette input", typed);
  await window.find('.palette-entry[aria-selected="true"]', first);
  await window.press(Key.ENTER);
  await window.gone(".palette");
}

/** Gives the workbench a command, as the page does. `input.server` and `input.item.server` may be names. */
export async function rpc(window, command, input = {}) {
  const give = (command, input) =>
    window.run((command, input) => __TAURI_INTERNALS__.invoke("rpc", { command, input }), command, input);
  const withId = async (holder) => {
    const named = holder?.server && (await give("servers", {})).find(({ name }) => name === holder.server);
    return named ? { ...holder, server: named.id } : holder;
  };
  return give(command, { ...(await withId(input)), ...(input.item && { item: await withId(input.item) }) });
}

/** What the clipboard holds, by pasting it as a user would. */
export async function pasted(window) {
  await window.find(".notice", "Copied");
  await window.click(labelled("Import servers"));
  await openTab(window, "Paste");
  await window.click(labelled("Config snippet"));
  await window.press("v", Key.CONTROL);
  const text = await until("the paste", () => window.value(labelled("Config snippet")));
  await window.press(Key.ESCAPE);
  await window.gone(".dialog");
  return text;
}

/** The system's file dialog is out of WebDriver's reach, so from now on it takes the suggested name in the window's folder. */
export function acceptSuggestedFiles(window) {
  return window.run((folder) => {
    const original = fetch;
    globalThis.fetch = async (url, request) =>
      String(url).endsWith("/pick_path")
        ? Response.json(`${folder}/${JSON.parse(request.body).suggestion}`, { headers: { "Tauri-Response": "ok" } })
        : original(url, request);
  }, window.folder);
}
