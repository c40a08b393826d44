// ChatGPT's `window.openai`, as an ordinary client of the bridge. It has no power that the app would not have itself.
(() => {
  const call = probe.chatGptCall;
  if (!call && !probe.look.hasOpenAi) return;

  const waiting = new Map();
  let lastId = 0;
  const ask = (method, params) =>
    new Promise((resolve, reject) => {
      const id = `openai-${++lastId}`;
      waiting.set(id, ({ result, error }) => (error ? reject(new Error(error.message)) : resolve(result)));
      probe.post({ id, method, params });
    });

  const ofResult = (result) => ({
    toolOutput: result?.structuredContent ?? null,
    toolResponseMetadata: result?._meta ?? null,
  });
  /** Only the members that the context mentions. */
  function ofContext({ theme, locale, displayMode, containerDimensions: box, safeAreaInsets: insets, deviceCapabilities: can }) {
    const userAgent = can && { device: { type: can.touch ? "mobile" : "desktop" }, capabilities: can };
    const all = { theme, locale, displayMode, maxHeight: box?.maxHeight ?? box?.height, safeArea: insets && { insets }, userAgent };
    return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
  }

  function setGlobals(globals) {
    Object.assign(openai, globals);
    if (globals.locale) document.documentElement.lang = globals.locale;
    dispatchEvent(new CustomEvent("openai:set_globals", { detail: { globals } }));
  }
  const tellHeight = (height) => probe.post({ method: "ui/notifications/size-changed", params: { height } });

  const { theme, locale, touch, maxHeight } = probe.look;
  let host = {};
  const greeted = ask("ui/initialize", {
    protocolVersion: "2026-01-26",
    appInfo: { name: "window.openai", version: "1" },
    appCapabilities: {},
  }).then(({ hostCapabilities, hostContext }) => {
    host = hostCapabilities;
    setGlobals({ ...ofContext(hostContext), widgetState: openai.widgetState ?? hostContext.viewState ?? null });
    probe.post({ method: "ui/notifications/initialized" });
  });
  const askLater = (method, params) => greeted.then(() => ask(method, params));

  const openai = {
    ...ofContext({
      theme,
      locale,
      displayMode: "inline",
      containerDimensions: { maxHeight },
      safeAreaInsets: { top: 0, right: 0, bottom: 0, left: 0 },
      deviceCapabilities: { touch, hover: !touch },
    }),
    ...ofResult(call?.result),
    toolInput: call?.input ?? null,
    widgetState: call?.state ?? null,
    callTool: (name, given = {}) => askLater("tools/call", { name, arguments: given }),
    sendFollowUpMessage: ({ prompt }) =>
      askLater("ui/message", { role: "user", content: [{ type: "text", text: prompt }] }).then(() => {}),
    openExternal: ({ href }) => askLater("ui/open-link", { url: href }).then(() => {}),
    requestDisplayMode: ({ mode }) => askLater("ui/request-display-mode", { mode }),
    requestClose: () => probe.post({ method: "ui/notifications/request-teardown" }),
    notifyIntrinsicHeight: tellHeight,
    /** ChatGPT keeps the state and shows it to the model, all but a `privateContent`. */
    async setWidgetState(state) {
      setGlobals({ widgetState: state });
      await greeted;
      const isSplit = state?.modelContent !== undefined || state?.privateContent !== undefined;
      const told = isSplit ? (state.modelContent ?? "") : state;
      const content = [{ type: "text", text: typeof told === "string" ? told : JSON.stringify(told ?? null) }];
      if (host.viewState) await ask("ui/set-view-state", { state });
      if (host.updateModelContext) await ask("ui/update-model-context", { content });
    },
  };
  window.openai = openai;

  probe.onMessage((message, event) => {
    const { id, method, params } = message;
    if (!method && waiting.has(id)) {
      event.stopImmediatePropagation();
      waiting.get(id)(message);
      waiting.delete(id);
    }
    if (method === "ui/notifications/tool-input") setGlobals({ toolInput: params.arguments });
    if (method === "ui/notifications/tool-result") setGlobals(ofResult(params));
    if (method === "ui/notifications/host-context-changed") setGlobals(ofContext(params));
    // An app of the standard's answers for itself.
    if (call && method && id !== undefined) probe.post({ id, result: {} });
  });

  // ChatGPT sizes the frame without being asked.
  addEventListener("DOMContentLoaded", async () => {
    await greeted;
    let told;
    const measure = () => {
      const { style } = document.documentElement;
      const own = style.height;
      style.height = "max-content";
      const height = Math.ceil(document.documentElement.getBoundingClientRect().height);
      style.height = own;
      if (height > 0 && height !== told) tellHeight(height);
      told = height;
    };
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    for (const element of [document.documentElement, document.body, ...document.body.children]) observer.observe(element);
  });
})();
