import type { JSONRPCMessage, Transport } from "@modelcontextprotocol/client";
import { rpc, toFailure } from "../../backend";
import type { BridgeMessage } from "../../generated/api";
import { attempt } from "../../state/toasts";
import type { Look } from "./emulation";

/** An app can forge keys, so these only move the focus or open a search. */
const HARMLESS_KEYS = ["F6", "p", "P", "k", "."];

/** The way to and from one app's frame. Whatever passes is recorded, in order, even if it is no message at all. */
export class RecordedTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** Settles when all that has passed so far is on record. */
  recorded = Promise.resolve();
  readonly #unsent: BridgeMessage[] = [];
  readonly #listening = new AbortController();

  constructor(
    private readonly load: number,
    private readonly frame: HTMLIFrameElement,
    private readonly origin: string,
    private readonly reload: () => void,
  ) {}

  async start() {
    window.addEventListener("message", (event) => this.#receive(event), { signal: this.#listening.signal });
  }

  async send(message: JSONRPCMessage) {
    this.#record("out", message);
    this.frame.contentWindow?.postMessage(message, this.origin);
  }

  /** For the probe. The app does not hear it, so it is not recorded. */
  tellLook(look: Look) {
    this.frame.contentWindow?.postMessage({ method: "app/look", params: look }, this.origin);
  }

  async close() {
    this.#listening.abort();
    this.onclose?.();
  }

  /** Records something that the host has seen the app do. */
  report(what: string, params: object) {
    this.#record("in", { jsonrpc: "2.0", method: `app/${what}`, params });
  }

  #receive({ source, origin, data }: MessageEvent) {
    if (source !== this.frame.contentWindow || origin !== this.origin) return;
    if (data?.method === "app/key") return this.#press(data.params ?? {});
    const isJson = this.#record("in", data);
    if (isJson && data?.jsonrpc === "2.0") this.onmessage?.(data);
  }

  /** The guard frame has checked that the app has the focus. */
  #press({ key, ctrlKey, metaKey, shiftKey }: KeyboardEventInit) {
    if (key === "r") return this.reload();
    if (!key || !HARMLESS_KEYS.includes(key) || (key !== "F6" && !ctrlKey && !metaKey)) return;
    this.frame.dispatchEvent(new KeyboardEvent("keydown", { key, ctrlKey, metaKey, shiftKey }));
  }

  #record(direction: "in" | "out", message: unknown): boolean {
    let [text, isJson] = ["", true];
    try {
      text = JSON.stringify(message) ?? "undefined";
    } catch (error) {
      [text, isJson] = [`A value that JSON cannot hold: ${error}`, false];
    }
    // One batch is under way at a time, and the next gathers meanwhile.
    if (this.#unsent.push({ direction, text }) === 1) {
      this.recorded = this.recorded.then(() => this.#flush());
    }
    return isJson;
  }

  async #flush() {
    try {
      await rpc("app_record", { load: this.load, messages: this.#unsent.splice(0) });
    } catch (error) {
      // The last words of an app that was closed have nowhere to go.
      if (toFailure(error).code !== "notFound") attempt(Promise.reject(error));
    }
  }
}
