import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startScriptedModel } from "../fixtures/model/server.mjs";
import { choose, connect, fixture, Key, labelled, openTab, windowTest } from "./harness/index.mjs";

export const COFFEE = { command: "merak", args: ["serve", "coffee"] };
export const ORDERS = fixture("model/orders-server.mjs");

export const calling = (name, given = {}) => ({ calls: [{ name, arguments: given }] });

/** A test that begins in the Chat view, with `servers` connected and a scripted model chosen. */
export function chatTest(name, { servers, api = "chat" }, body) {
  windowTest(name, { servers }, async (window, t) => {
    const model = await startScriptedModel();
    t.after(model.close);
    mkdirSync(window.home, { recursive: true });
    const models = { local: { id: "scripted", baseUrl: model.url, api } };
    writeFileSync(join(window.home, "models.json"), JSON.stringify({ version: 1, models }));
    for (const server of Object.keys(servers)) await connect(window, server);
    await openTab(window, "Chat");
    await choose(window, ".chat-model", "local");
    await window.find(".chat-composer", "on this machine");
    await body(window, model, t);
  });
}

export async function say(window, text) {
  await window.find('.chat[data-running="false"]');
  await window.click(labelled("Message"));
  await window.type(labelled("Message"), text, Key.ENTER);
  await window.find(".chat-bubble", text);
}

/** Waits until the turn has ended with an answer that includes `text`. */
export const answered = (window, text) => window.find('.chat[data-running="false"] .chat-answer', text);

/** The latest request's messages, as text. */
export const lastRequest = (model) => JSON.stringify(model.seen.at(-1).body.messages);
