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

/** Filters the timeline and opens the first row whose text includes `text`. */
export async function openMessage(window, filter, text) {
  await window.fill(labelled("Filter"), filter);
  await window.click(".timeline-row", text);
  await window.find('.timeline-row[aria-selected="true"]', text);
}
