// What the browser's console would show.
(() => {
  const LONGEST = 8000;
  const { tell } = probe;

  function asText(value) {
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
      tell("console", { level, data: values.map(asText).join(" ") });
      original.apply(console, values);
    };
  }

  /** Elements that the probe itself has added, whose failures are not the app's. */
  probe.ownElements = new WeakSet();
  addEventListener(
    "error",
    ({ target, message, error, lineno }) => {
      if (probe.ownElements.has(target)) return;
      if (target !== window) {
        const url = String(target.src ?? target.href);
        tell("load-error", { url: asText(url), own: url.startsWith(`${origin}/`) });
      } else if (!message?.startsWith("ResizeObserver loop")) {
        tell("exception", { message: asText(message), line: lineno, stack: asText(error?.stack ?? "") });
      }
    },
    true,
  );
  addEventListener("unhandledrejection", ({ reason }) =>
    tell("exception", { message: `Unhandled rejection: ${asText(reason)}`, stack: asText(reason?.stack ?? "") }),
  );
  addEventListener(
    "securitypolicyviolation",
    ({ effectiveDirective, blockedURI, lineNumber }) =>
      tell("violation", { directive: effectiveDirective, blocked: asText(blockedURI), line: lineNumber }),
    true,
  );
})();
