// The host's side of one app's bridge. Only a frame imports this, so the SDK is not loaded until an app opens.
import { type BaseContext, ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/client";
import {
  AppBridge,
  getPreferredDisplayMode,
  getViewDisplayModes,
  type McpUiHostContext,
} from "@modelcontextprotocol/ext-apps/app-bridge";
import { parse as parseLeniently } from "jsonc-parser";
import { openLink, rpc, toFailure } from "../../backend";
import type { AppFrame, AppInput, AppOutcome } from "../../generated/api";
import { attempt, showToast } from "../../state/toasts";
import type { Consent } from "./ConsentBar";
import { type Emulation, HOSTS, hostCapabilities, hostModes, type Look, MODES, type Mode } from "./emulation";
import { RecordedTransport } from "./RecordedTransport";

const TEARDOWN_TIMEOUT_MS = 1500;
const PARTIAL_INPUTS = 8;
const PARTIAL_PAUSE_MS = 120;

/** What a frame's element must have before it loads. */
export const frameAttributes = ({ granted }: AppFrame) => ({
  sandbox: "allow-scripts allow-same-origin allow-forms",
  allow: JSON.parse(granted).permissions.clipboardWrite ? "clipboard-write" : "",
});

/** What an app can ask of the frame around it. */
export type FrameHandlers = {
  resize(height: number): void;
  /** Tells which modes the app can be in, and which it would like first. */
  setSupportedModes(modes: Mode[], preferred?: Mode): void;
  /** Returns the mode that is then in force. */
  requestMode(mode: Mode): Mode;
  ask(consent: Consent): Promise<boolean>;
  setToolNames(names: string[]): void;
  reload(): void;
  close(): void;
};

type WantedCall = { tool: string; call: string };

type Setting = { load: number; frame: AppFrame; input: AppInput; emulation: Emulation };

export class Session {
  readonly bridge: AppBridge;
  readonly transport: RecordedTransport;
  #context: McpUiHostContext;
  #look: Look;
  #hasLoaded = false;
  #greeted?: object;
  #isInitialized = false;
  readonly #consents = new Map<string, Promise<boolean>>();
  #tearingDown?: Promise<void>;
  #resolveOutcome?: (outcome: AppOutcome) => void;
  readonly #outcome = new Promise<AppOutcome>((resolve) => {
    this.#resolveOutcome = resolve;
  });

  constructor(
    element: HTMLIFrameElement,
    private readonly setting: Setting,
    context: McpUiHostContext,
    look: Look,
    private readonly frameHandlers: FrameHandlers,
  ) {
    const { load, frame, input, emulation } = setting;
    const capabilities = { ...hostCapabilities(emulation), sandbox: JSON.parse(frame.granted) };
    this.#context = { ...context, toolInfo: { tool: JSON.parse(input.tool) } };
    this.#look = look;
    const hostContext = { ...this.#context, viewState: JSON.parse(input.viewState ?? "null") };
    this.bridge = new AppBridge(null, { name: HOSTS[emulation.host].name, version: "0.1.0" }, capabilities, {
      hostContext,
    });
    this.transport = new RecordedTransport(load, element, frame.url, frameHandlers.reload);
    this.#handleRequests();
    this.bridge.onsizechange = ({ height }) => height !== undefined && frameHandlers.resize(height);
    this.bridge.onrequestteardown = frameHandlers.close;
    this.bridge.oninitialized = () => attempt(this.#begin());
    this.#setSupportedModes();
    // The app may post on its first line, so the frame gets its address only once we listen.
    const open = () => {
      element.onload = () => {
        this.#hasLoaded = true;
        this.transport.tellLook(this.#look);
      };
      element.src = `${frame.url}/#${encodeURIComponent(JSON.stringify(look))}`;
    };
    attempt(this.bridge.connect(this.transport).then(open));
  }

  /** A request without a handler is answered with "method not found", as a host without the capability would. */
  #handleRequests() {
    const { bridge, frameHandlers } = this;
    const { load } = this.setting;
    const can = bridge.getCapabilities();
    const relay = async (_: unknown, context: BaseContext) => {
      const { result, error } = await this.#askServer(context);
      if (error) throw new ProtocolError(error.code, error.message, error.data);
      return result;
    };
    bridge.onlistprompts = relay;
    bridge.onrequestdisplaymode = async ({ mode }) => ({ mode: frameHandlers.requestMode(mode) });
    if (can.serverTools) bridge.oncalltool = relay;
    if (can.serverResources) bridge.onreadresource = bridge.onlistresources = bridge.onlistresourcetemplates = relay;
    // Rust reads what the model is told from the record.
    if (can.message) bridge.onmessage = async () => ({});
    if (can.updateModelContext) bridge.onupdatemodelcontext = async () => ({});
    if (can.viewState) {
      bridge.onsetviewstate = ({ state }) =>
        rpc("app_keep_state", { load, state: JSON.stringify(state) }).then(() => ({}));
    }
    if (can.openLinks) {
      bridge.onopenlink = async ({ url }) => {
        const href = /^https?:\/\//i.test(url) && URL.canParse(url) && new URL(url).href;
        if (
          !href ||
          !(await frameHandlers.ask({ question: "Open this in your browser?", what: href, action: "Open link" }))
        )
          return { isError: true };
        return outcomeOf(openLink(href));
      };
    }
    if (can.downloadFile) {
      bridge.ondownloadfile = async ({ contents }, context) => {
        const what = contents.map((file) => (file.type === "resource" ? file.resource.uri : file.uri)).join("\n");
        if (!(await frameHandlers.ask({ question: "Save this to your downloads?", what, action: "Save" })))
          return { isError: true };
        const tell = (paths: string[]) => showToast({ severity: "info", message: `Saved ${paths.join("\n")}` });
        return outcomeOf(this.#inRust("app_download", context).then(tell));
      };
    }
  }

  async #askServer(context: BaseContext) {
    const ask = async () => JSON.parse(await this.#inRust("app_ask", context));
    const answer = await ask();
    if (!answer.needsConsent) return answer;
    if (await this.#mayWrite(answer.needsConsent)) return ask();
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, "The user has not allowed this call");
  }

  /** Calls that come together are asked about in turn, and those of one tool share an answer. */
  #mayWrite({ tool, call }: WantedCall): Promise<boolean> {
    const ask = async () => {
      if (this.#tearingDown) return false;
      const question = "This app calls a tool without readOnlyHint. Let it write?";
      const agrees = await this.frameHandlers.ask({ question, what: call, action: "Allow" });
      if (agrees) await rpc("app_allow", { load: this.setting.load, tool });
      return agrees;
    };
    const answer = this.#consents.get(tool) ?? Promise.allSettled(this.#consents.values()).then(ask);
    this.#consents.set(tool, answer);
    return answer;
  }

  /** Rust acts on its own record of the request, so only the id is passed. */
  async #inRust<C extends "app_ask" | "app_download">(command: C, { mcpReq }: BaseContext) {
    await this.transport.recorded;
    const input = { load: this.setting.load, request: JSON.stringify(mcpReq.id) };
    return rpc(command, input).catch((error) => {
      const { code, message } = toFailure(error);
      const isRefusal = code === "usage";
      throw new ProtocolError(isRefusal ? ProtocolErrorCode.InvalidParams : ProtocolErrorCode.InternalError, message);
    });
  }

  #setSupportedModes() {
    const meta = JSON.parse(this.setting.frame.meta);
    const modes = getViewDisplayModes(meta, this.bridge.getAppCapabilities()) ?? MODES;
    this.frameHandlers.setSupportedModes(modes, getPreferredDisplayMode(meta, hostModes(this.setting.emulation)));
  }

  /** Nothing is sent before this, and then in the specification's order. */
  async #begin() {
    const { bridge, setting } = this;
    // Once for each ui/initialize: an app that reloads itself starts over, and one that repeats itself does not.
    if (bridge.getAppVersion() === this.#greeted) return;
    this.#greeted = bridge.getAppVersion();
    this.#isInitialized = true;
    this.#setSupportedModes();
    bridge.setHostContext(this.#context);
    const text = setting.input.arguments;
    const isOver = () => this.#tearingDown || !bridge.transport;
    for (let part = 1; setting.emulation.streamsInput && part < PARTIAL_INPUTS && !isOver(); part++) {
      const start = text.slice(0, Math.ceil((text.length * part) / PARTIAL_INPUTS));
      await bridge.sendToolInputPartial({ arguments: parseLeniently(start) ?? {} });
      await new Promise((resolve) => setTimeout(resolve, PARTIAL_PAUSE_MS));
    }
    if (isOver()) return;
    await bridge.sendToolInput({ arguments: JSON.parse(text) });
    if (bridge.getAppCapabilities()?.tools) {
      // A failure shows on the timeline, as the row of this request.
      bridge.listTools({}).then(
        ({ tools }) => this.frameHandlers.setToolNames(tools.map(({ name }) => name)),
        () => {},
      );
    }
    const outcome = await this.#outcome;
    if (isOver()) return;
    if ("result" in outcome) await bridge.sendToolResult(JSON.parse(outcome.result));
    else await bridge.sendToolCancelled({ reason: outcome.cancelled });
  }

  settle(outcome: AppOutcome) {
    this.#resolveOutcome?.(outcome);
  }

  /** The look goes first, so that an app which hears of a new theme finds its media queries changed. */
  setContext(context: McpUiHostContext, look: Look) {
    if (JSON.stringify(look) !== JSON.stringify(this.#look)) {
      this.#look = look;
      if (this.#hasLoaded || this.#isInitialized) this.transport.tellLook(look);
    }
    this.#context = { ...this.#context, ...context };
    if (this.#isInitialized) this.bridge.setHostContext(this.#context);
  }

  announce(list: "tools" | "resources" | "prompts") {
    const { serverTools, serverResources } = this.bridge.getCapabilities();
    const isEnabled = { tools: serverTools, resources: serverResources, prompts: true }[list];
    if (this.#isInitialized && isEnabled)
      void this.bridge.notification({ method: `notifications/${list}/list_changed` });
  }

  /** An app that does not answer in time goes all the same. */
  tearDown(): Promise<void> {
    this.#tearingDown ??= (async () => {
      if (this.#isInitialized) await this.bridge.teardownResource({}, { timeout: TEARDOWN_TIMEOUT_MS }).catch(() => {});
      await this.transport.recorded;
    })();
    return this.#tearingDown;
  }
}

/** The user hears why an action failed, and the app only that it did. */
function outcomeOf(action: Promise<unknown>) {
  attempt(action);
  return action.then(
    () => ({}),
    () => ({ isError: true }),
  );
}
