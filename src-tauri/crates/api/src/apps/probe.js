// Runs inside an app before its own code, and tells the host what a developer would see in the browser's console.
// The app can forge or silence all of this, so it feeds the diagnosis and never a permission.
(() => {
  const LONGEST = 8000;
  const PATIENCE_MS = 3000;
  const host = parent;
  const tell = (what, params) => host.postMessage({ jsonrpc: "2.0", method: `app/${what}`, params }, "*");

  function spell(value) {
    try {
      const isData = typeof value === "object" && !(value instanceof Error || value instanceof Node);
      return String(isData ? JSON.stringify(value) : value).slice(0, LONGEST);
    } catch {
      return Object.prototype.toString.call(value);
    }
  }

  const LEVELS = { debug: "debug", log: "info", info: "info", warn: "warning", error: "error" };
  for (const [name, level] of Object.entries(LEVELS)) {
    const original = console[name];
    console[name] = (...values) => {
      tell("console", { level, data: values.map(spell).join(" ") });
      original.apply(console, values);
    };
  }

  addEventListener(
    "error",
    ({ target, message, error, lineno }) => {
      if (target !== window) {
        const url = String(target.src ?? target.href);
        tell("load-error", { url: spell(url), own: url.startsWith(`${origin}/`) });
      } else if (!message?.startsWith("ResizeObserver loop")) {
        tell("exception", { message: spell(message), line: lineno, stack: spell(error?.stack ?? "") });
      }
    },
    true,
  );
  addEventListener("unhandledrejection", ({ reason }) =>
    tell("exception", { message: `Unhandled rejection: ${spell(reason)}`, stack: spell(reason?.stack ?? "") }),
  );
  addEventListener(
    "securitypolicyviolation",
    ({ effectiveDirective, blockedURI, lineNumber }) =>
      tell("violation", { directive: effectiveDirective, blocked: spell(blockedURI), line: lineNumber }),
    true,
  );

  // Keys pressed in a frame never reach the page around it.
  addEventListener(
    "keydown",
    (event) => {
      const { key, ctrlKey, metaKey, shiftKey } = event;
      if (key !== "F6" && !((ctrlKey || metaKey) && key === "r")) return;
      event.preventDefault();
      tell("key", { key, ctrlKey, metaKey, shiftKey });
    },
    true,
  );

  // Not innerText, which is empty or includes scripts while the app is behind another tab.
  function hasText() {
    const texts = document.createTreeWalker(document.body ?? document, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const { data, parentElement } = texts.currentNode;
      if (data.trim() && !parentElement.closest("script, style, noscript, title, [hidden]")) return true;
    }
    return false;
  }

  // Timed here, so that a busy machine delays the verdict as much as it delays the app.
  let timer;
  function lookLater() {
    clearTimeout(timer);
    timer = setTimeout(() => {
      const drawn = document.querySelector("img, svg, canvas, video, iframe, input, button, textarea, select");
      const hasShadow = [...document.querySelectorAll("body *")].some((element) => element.shadowRoot);
      const blank = !drawn && !hasShadow && !hasText();
      tell("settled", { blank });
      if (blank) lookLater();
    }, PATIENCE_MS);
  }
  addEventListener("DOMContentLoaded", lookLater);
  addEventListener("message", ({ data }) => data?.method === "ui/notifications/tool-result" && lookLater());
})();
