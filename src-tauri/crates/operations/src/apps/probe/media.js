// Has media queries and `color-scheme` follow the emulated theme and pointer. A webview takes both from the system, for
// all its frames alike, so each use of them is rewritten in place.
(() => {
  const FEATURE = /\(\s*(prefers-color-scheme|(?:any-)?hover|(?:any-)?pointer)\s*:\s*([a-z]+)\s*\)/gi;
  const [ALWAYS, NEVER] = ["(min-width: 0px)", "(min-width: 999999px)"];

  function emulatedQuery(query) {
    const { theme, touch } = probe.look;
    const values = { "prefers-color-scheme": theme, hover: touch ? "none" : "hover", pointer: touch ? "coarse" : "fine" };
    return query.replace(FEATURE, (whole, feature, wanted) => {
      const value = values[feature.toLowerCase().replace("any-", "")];
      return value ? (value === wanted.toLowerCase() ? ALWAYS : NEVER) : whole;
    });
  }
  const isEmulated = (query) => query.search(FEATURE) >= 0;
  const allowsBoth = (scheme) => /\blight\b/.test(scheme) && /\bdark\b/.test(scheme);

  /** By what was rewritten, the function that does so again for a new look. */
  const rewrites = new Map();
  function rewrite(owner, read, write, needsIt, emulate) {
    const original = read();
    if (!original || !needsIt(original)) return;
    let written;
    const again = () => {
      // The app has put a value of its own there since.
      if (written !== undefined && read() !== written) return rewrites.delete(owner);
      write(emulate(original));
      written = read();
    };
    if (emulate(original) === original) return;
    rewrites.set(owner, again);
    again();
  }
  const emulatedScheme = (scheme) => probe.look.theme ?? scheme;
  const rewriteMedia = (list) =>
    rewrite(list, () => list.mediaText, (text) => (list.mediaText = text), isEmulated, emulatedQuery);
  const rewriteScheme = (style) => {
    const write = (value) => style.setProperty("color-scheme", value, style.getPropertyPriority("color-scheme"));
    rewrite(style, () => style.getPropertyValue("color-scheme"), write, allowsBoth, emulatedScheme);
  };
  const rewriteAttribute = (element, name, needsIt, emulate) =>
    rewrite(element, () => element.getAttribute(name), (text) => element.setAttribute(name, text), needsIt, emulate);

  function rewriteRule(rule) {
    if (rule.media) rewriteMedia(rule.media);
    if (rule.style) rewriteScheme(rule.style);
    if (rule.styleSheet) rewriteSheet(rule.styleSheet);
    for (const inner of rule.cssRules ?? []) rewriteRule(inner);
  }

  function rewriteSheet(sheet) {
    let rules;
    try {
      rules = sheet.cssRules;
    } catch {
      return fetchReadably(sheet.ownerNode);
    }
    for (const rule of rules) rewriteRule(rule);
  }

  /** The rules of another origin can be read only if they were fetched with CORS. The app's policy still applies. */
  const fetchedAgain = new WeakSet();
  function fetchReadably(link) {
    if (!(link instanceof HTMLLinkElement) || link.crossOrigin || fetchedAgain.has(link)) return;
    fetchedAgain.add(link);
    const twin = Object.assign(document.createElement("link"), { rel: "stylesheet", crossOrigin: "anonymous" });
    Object.assign(twin, { href: link.href, media: link.media });
    twin.onload = () => (link.disabled = true);
    twin.onerror = () => twin.remove();
    probe.ownElements.add(twin);
    link.after(twin);
  }

  const CARRIERS = 'style, link, source[media], meta[name="color-scheme"], [style*="color-scheme"]';
  function rewriteElement(element) {
    if (!element?.matches?.(CARRIERS)) return;
    if (element.localName === "meta") return rewriteAttribute(element, "content", allowsBoth, emulatedScheme);
    rewriteAttribute(element, "media", isEmulated, emulatedQuery);
    if (element.style) rewriteScheme(element.style);
    if (element.sheet) rewriteSheet(element.sheet);
  }

  const observer = new MutationObserver((changes) => {
    const touched = new Set();
    for (const { target, addedNodes } of changes) {
      touched.add(target instanceof Text ? target.parentElement : target);
      for (const node of addedNodes) {
        touched.add(node);
        for (const inner of node.querySelectorAll?.(CARRIERS) ?? []) touched.add(inner);
      }
    }
    touched.forEach(rewriteElement);
    probe.onMutation?.();
  });
  /** Closed ones too, by their hosts. */
  probe.shadowRoots = new WeakMap();
  function follow(root) {
    observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
    root.addEventListener("load", ({ target }) => rewriteElement(target), true);
  }
  follow(document);

  /** Runs `after` with the method's object, its result and its arguments. */
  function afterEach(prototype, name, after) {
    const original = prototype[name];
    if (!original) return;
    prototype[name] = function (...input) {
      const output = original.apply(this, input);
      after(this, output, input);
      return output;
    };
  }
  probe.afterEach = afterEach;
  afterEach(Element.prototype, "attachShadow", (element, root) => {
    probe.shadowRoots.set(element, root);
    follow(root);
  });
  for (const { prototype } of [CSSStyleSheet, CSSGroupingRule]) {
    afterEach(prototype, "insertRule", (holder, index) => rewriteRule(holder.cssRules[index]));
  }
  afterEach(CSSStyleSheet.prototype, "replaceSync", rewriteSheet);
  afterEach(CSSStyleSheet.prototype, "replace", (_, replaced) => replaced.then(rewriteSheet, () => {}));

  const realMatchMedia = matchMedia.bind(window);
  /** Those that someone listens to, with what each last said. */
  const watchedQueries = new Map();
  class EmulatedQuery extends EventTarget {
    #onchange = null;
    constructor(media) {
      super();
      this.media = media;
    }
    get matches() {
      return realMatchMedia(emulatedQuery(this.media)).matches;
    }
    addEventListener(...input) {
      if (!watchedQueries.has(this)) watchedQueries.set(this, this.matches);
      super.addEventListener(...input);
    }
    addListener(listener) {
      this.addEventListener("change", listener);
    }
    removeListener(listener) {
      this.removeEventListener("change", listener);
    }
    get onchange() {
      return this.#onchange;
    }
    set onchange(listener) {
      this.removeListener(this.#onchange);
      this.#onchange = listener;
      this.addListener(listener);
    }
  }
  window.matchMedia = (query) => {
    const real = realMatchMedia(query);
    return isEmulated(real.media) ? new EmulatedQuery(real.media) : real;
  };
  function announceChanges() {
    for (const [query, before] of watchedQueries) {
      const { matches, media } = query;
      watchedQueries.set(query, matches);
      if (matches !== before) query.dispatchEvent(new MediaQueryListEvent("change", { matches, media }));
    }
  }
  addEventListener("resize", announceChanges);
  probe.onLookChange(() => {
    for (const again of rewrites.values()) again();
    announceChanges();
  });
})();
