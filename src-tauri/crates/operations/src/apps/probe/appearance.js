// Measures how the app looks. `appearance.rs` judges it.
(() => {
  // Timed here, so that a busy machine delays the verdict as much as it delays the app.
  const TIME_TO_DRAW_MS = 3000;
  const PAUSE_MS = 700;
  const MOST_ELEMENTS = 4000;
  /** Far below WCAG's 4.5, so that what is reported cannot be read, and is not merely pale. */
  const LEAST_CONTRAST = 1.5;
  const GRID = 8;
  const CONTROLS = "input, button, textarea, select";
  const PICTURES = "img, svg, canvas, video, audio, iframe, progress, meter, hr";

  const drawnOn = new WeakSet();
  const webGl = { wasAsked: false, wasGiven: false };
  probe.afterEach(HTMLCanvasElement.prototype, "getContext", (canvas, context, [kind]) => {
    if (context) drawnOn.add(canvas);
    if (/webgl/.test(kind)) Object.assign(webGl, { wasAsked: true, wasGiven: webGl.wasGiven || !!context });
  });
  probe.afterEach(HTMLCanvasElement.prototype, "transferControlToOffscreen", (canvas) => drawnOn.add(canvas));

  // Colours are [red, green, blue, alpha]. A canvas reads every notation that CSS has.
  let pixel;
  const knownColors = new Map();
  function readColor(text) {
    if (!knownColors.has(text)) {
      pixel ??= document.createElement("canvas").getContext("2d", { willReadFrequently: true });
      pixel.clearRect(0, 0, 1, 1);
      pixel.fillStyle = text;
      pixel.fillRect(0, 0, 1, 1);
      const [red, green, blue, alpha] = pixel.getImageData(0, 0, 1, 1).data;
      knownColors.set(text, [red, green, blue, alpha / 255]);
    }
    return knownColors.get(text);
  }
  const laidOver = (under, [red, green, blue, alpha]) => [
    ...[red, green, blue].map((part, index) => part * alpha + under[index] * (1 - alpha)),
    1,
  ];
  const spelled = (color) => `#${color.slice(0, 3).map((part) => Math.round(part).toString(16).padStart(2, "0")).join("")}`;
  function luminance(color) {
    const [red, green, blue] = color.map((part) => (part <= 10 ? part / 3294 : ((part / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  }
  function contrastOf(one, other) {
    const [darker, lighter] = [luminance(one), luminance(other)].sort((a, b) => a - b);
    return (lighter + 0.05) / (darker + 0.05);
  }

  function nameOf({ localName, id, classList }) {
    return id ? `${localName}#${id}` : [localName, ...[...classList].slice(0, 2)].join(".");
  }

  /** What lies under the page: the host, or where their schemes differ, a canvas that the browser puts in between. */
  function backdrop() {
    const declared = getComputedStyle(document.documentElement).colorScheme;
    const scheme = declared === "normal" ? document.querySelector('meta[name="color-scheme"]')?.content : declared;
    const isDark = /\bdark\b/.test(scheme);
    const isClear = isDark === (probe.look.theme === "dark") && probe.look.backdrop;
    return readColor(isClear ? probe.look.backdrop : isDark ? "#1e1e1e" : "#ffffff");
  }

  /** Every element that can be seen, in the order of the page, with what it gets from those around it. */
  function visibleBoxes() {
    const boxes = [];
    const visit = (element, parent) => {
      if (boxes.length >= MOST_ELEMENTS) return;
      const [style, rect] = [getComputedStyle(element), element.getBoundingClientRect()];
      const opacity = parent.opacity * style.opacity;
      const isRoot = element === document.documentElement || element === document.body;
      const isTuckedAway = !isRoot && style.overflowX !== "visible" && Math.min(rect.width, rect.height) <= 1;
      if (style.display === "none" || opacity < 0.05 || isTuckedAway) return;
      const own = style.visibility === "visible" ? readColor(style.backgroundColor) : [0, 0, 0, 0];
      const isOnPicture = style.backgroundImage !== "none" || (parent.isOnPicture && own[3] < 1);
      const texts = [...element.childNodes].filter((node) => node instanceof Text && node.data.trim());
      const isShown = style.visibility === "visible" && (style.display === "contents" || rect.width * rect.height > 0);
      const box = { element, parent, style, rect, opacity, isRoot, isOnPicture, isShown, own };
      box.background = laidOver(parent.background, [...own.slice(0, 3), own[3] * opacity]);
      box.texts = style.visibility === "visible" && !element.matches("canvas, video, audio, iframe") ? texts : [];
      box.isMoved = parent.isMoved || style.transform !== "none" || style.translate !== "none";
      boxes.push(box);
      if (element.matches("select, canvas, video")) return;
      const isFolded = element.matches("details:not([open])");
      const children = [...(probe.shadowRoots.get(element) ?? element.shadowRoot ?? element).children];
      const shown = element.assignedElements?.().length ? element.assignedElements() : children;
      for (const child of shown) if (!isFolded || child.matches("summary")) visit(child, box);
    };
    visit(document.documentElement, { opacity: 1, background: backdrop() });
    return boxes;
  }

  function rectOfText({ texts }) {
    const range = document.createRange();
    range.setStart(texts[0], 0);
    range.setEnd(texts.at(-1), texts.at(-1).length);
    return range.getBoundingClientRect();
  }
  const textOf = ({ texts }) => texts.map(({ data }) => data).join(" ").replace(/\s+/g, " ").trim();

  function isBlank(boxes) {
    const isDrawn = ({ element, isShown, isRoot, style, rect, own }) => {
      if (!isShown || isRoot) return false;
      if (element.matches("canvas")) return drawnOn.has(element);
      // A coloured box is a drawing, unless it only fills the page.
      const isShape = own[3] > 0 && rect.width < innerWidth * 0.8;
      return element.matches(`${CONTROLS}, ${PICTURES}`) || style.backgroundImage !== "none" || isShape;
    };
    const hasShadow = ({ element }) => probe.shadowRoots.get(element)?.textContent.trim();
    return !boxes.some((box) => box.texts.length > 0 || isDrawn(box) || hasShadow(box));
  }

  const ERROR_OPENING =
    /^\W*((\w*error|exception)\s*([:!.]|$)|error (\w+ing|while|in)\b|(an|unexpected|unknown) error|uncaught|(\w+ )?failed to|something went wrong|(could not|couldn't|unable to|cannot|can't) (load|read|render|connect|fetch|parse))/i;
  /** Room for a heading and a button beside the error. */
  const MOST_OTHER_LETTERS = 40;
  function soleError(boxes) {
    const withText = boxes.filter(({ texts }) => texts.length > 0);
    const opening = withText.find((box) => ERROR_OPENING.test(textOf(box)));
    if (!opening) return null;
    const { element } = opening;
    const isLabel = textOf(opening).length < 12 && element.parentElement !== document.body;
    const around = element.closest('[role="alert"], [class*="error" i]') ?? (isLabel && element.parentElement);
    const isPart = (box) => box === opening || (around || element).contains(box.element);
    const [error, rest] = [withText.filter(isPart), withText.filter((box) => !isPart(box))];
    const text = error.map(textOf).join(" ");
    const isLarge = ({ element, rect }) => element.matches(PICTURES) && rect.width * rect.height > 100 * 100;
    const hasPicture = boxes.some((box) => isLarge(box) && box.isShown && !isBlank([box]));
    return rest.map(textOf).join("").length <= MOST_OTHER_LETTERS && text.length < 2000 && !hasPicture ? text : null;
  }

  /** The text or control that lies furthest beyond a side that the user cannot, or should not have to, scroll to. */
  function tooWide(boxes) {
    const roots = boxes.filter(({ isRoot }) => isRoot);
    const { clientWidth, scrollWidth } = document.documentElement;
    const canScroll = scrollWidth > clientWidth + 1 && !roots.some(({ style }) => /hidden|clip/.test(style.overflowX));
    let worst = null;
    for (const box of boxes) {
      const isContent = box.texts.length > 0 || (box.isShown && box.element.matches(CONTROLS));
      if ((!isContent && !(canScroll && box.isShown)) || box.isRoot || box.element instanceof SVGElement) continue;
      const { left, right: ownRight } = box.texts.length > 0 ? rectOfText(box) : box.rect;
      const right = canScroll ? Math.max(ownRight, box.rect.right) : ownRight;
      let edge = box;
      while (edge.element && (edge.isRoot || edge.style.overflowX === "visible")) edge = edge.parent;
      if (edge === box && box.texts.length === 0) continue;
      // A box that scrolls, or ends its text with dots, means to.
      const isMeant = ({ overflowX, textOverflow }) => /auto|scroll/.test(overflowX) || textOverflow === "ellipsis";
      if (edge.element && (!isContent || isMeant(edge.style))) continue;
      const limit = Math.min(edge.element ? edge.rect.right : clientWidth, clientWidth);
      // So does a slide or a drawer that waits outside.
      const isWaiting = box.isMoved || (left >= limit && !canScroll && (edge.element || box.style.position === "fixed"));
      const by = Math.round(right - limit);
      if (by > 3 && !isWaiting && by > (worst?.by ?? 0)) {
        worst = { element: nameOf(box.element), by, canScroll: canScroll && !edge.element };
      }
    }
    return worst;
  }

  function isTooTall() {
    const { maxHeight } = probe.look;
    return innerHeight < maxHeight && document.documentElement.scrollHeight > innerHeight + 16;
  }

  const covers = ({ left, right, top, bottom }, x, y) => x >= left && x < right && y >= top && y < bottom;
  const isPicture = ({ element }) => element.matches("img, canvas, video, iframe");

  function oppositeBackground(boxes) {
    const page = boxes.findLast(({ isRoot }) => isRoot);
    const painted = boxes.filter((box) => box.isShown && (box.own[3] > 0 || box.isOnPicture || isPicture(box)));
    const isOpposite = (color) => (probe.look.theme === "dark" ? luminance(color) > 0.6 : luminance(color) < 0.06);
    const counts = new Map();
    for (let point = 0; point < GRID * GRID; point++) {
      const [x, y] = [(((point % GRID) + 0.5) / GRID) * innerWidth, ((Math.floor(point / GRID) + 0.5) / GRID) * innerHeight];
      const top = painted.findLast(({ rect }) => covers(rect, x, y)) ?? page;
      if (top.isOnPicture || isPicture(top) || !isOpposite(top.background)) continue;
      counts.set(spelled(top.background), (counts.get(spelled(top.background)) ?? 0) + 1);
    }
    const sorted = [...counts].sort(([, one], [, other]) => other - one);
    return sorted.reduce((sum, [, count]) => sum + count, 0) >= GRID * GRID * 0.6 ? sorted[0][0] : null;
  }

  function faintTexts(boxes) {
    const found = new Map();
    for (const box of boxes) {
      const { element, style, background } = box;
      if (box.texts.length === 0 || box.isOnPicture || element instanceof SVGElement) continue;
      const [red, green, blue, alpha] = readColor(style.webkitTextFillColor || style.color);
      const color = laidOver(background, [red, green, blue, alpha]);
      const contrast = contrastOf(color, background);
      if (contrast >= LEAST_CONTRAST || alpha === 0 || style.textShadow !== "none") continue;
      const key = `${spelled(color)} ${spelled(background)}`;
      const isRead = /[\p{L}\p{N}]/u.test(textOf(box)) && !element.closest(':disabled, [aria-disabled="true"], [aria-hidden="true"]');
      if (found.has(key) || !isRead) continue;
      // It may stand on something that is not its ancestor.
      const { x, y, width, height } = rectOfText(box);
      const isBehind = (other) =>
        other.isShown && (other.own[3] > 0 || other.isOnPicture || other.element.matches(PICTURES)) &&
        covers(other.rect, x + width / 2, y + height / 2) && !other.element.contains(element) &&
        other.element.getRootNode() === element.getRootNode();
      if (boxes.some(isBehind)) continue;
      found.set(key, { element: nameOf(element), color: spelled(color), background: spelled(background), contrast });
    }
    return [...found.values()].sort((one, other) => one.contrast - other.contrast).slice(0, 3);
  }

  const progress = { hasHadTime: false, hasInput: false, hasResult: false };
  function measure() {
    const seen = { ...progress, isDark: probe.look.theme === "dark", width: innerWidth };
    const boxes = progress.hasInput && document.body ? visibleBoxes() : [];
    if (boxes.length === 0) return { ...seen, isBlank: true };
    const isWhole = boxes.length < MOST_ELEMENTS;
    const blank = isWhole && isBlank(boxes);
    return {
      ...seen,
      stoppedAfter: isWhole ? null : MOST_ELEMENTS,
      isBlank: blank,
      error: isWhole ? soleError(boxes) : null,
      lacksWebGl: webGl.wasAsked && !webGl.wasGiven,
      tooWide: tooWide(boxes),
      isTooTall: isTooTall(),
      oppositeBackground: blank ? null : oppositeBackground(boxes),
      faintTexts: faintTexts(boxes),
    };
  }

  // A transition passes through states that are no fault, so a measurement counts once it has been made twice.
  let told = "";
  let last = "";
  let nextLook;
  let deadline;
  function lookSoon() {
    nextLook ??= setTimeout(look, PAUSE_MS);
  }
  function look({ isFinal = false } = {}) {
    clearTimeout(nextLook);
    nextLook = undefined;
    if (innerWidth === 0) return;
    const now = JSON.stringify(measure());
    if (now !== told && (now === last || isFinal)) {
      told = now;
      probe.tell("appearance", JSON.parse(now));
    }
    last = now;
    if (now !== told) lookSoon();
  }
  function waitAnew() {
    clearTimeout(deadline);
    progress.hasHadTime = false;
    deadline = setTimeout(() => {
      progress.hasHadTime = true;
      look({ isFinal: true });
    }, TIME_TO_DRAW_MS);
    lookSoon();
  }

  addEventListener("DOMContentLoaded", waitAnew);
  for (const type of ["resize", "transitionend", "animationend"]) addEventListener(type, lookSoon, true);
  probe.afterEach(HTMLCanvasElement.prototype, "getContext", (canvas) => canvas.isConnected && lookSoon());
  probe.onMutation = lookSoon;
  probe.onLookChange(lookSoon);
  probe.onMessage(({ method, result }) => {
    progress.hasInput ||= method === "ui/notifications/tool-input";
    const isEnd = method === "ui/notifications/tool-result" || method === "ui/notifications/tool-cancelled";
    progress.hasResult ||= isEnd;
    if (isEnd || result?.hostContext) waitAnew();
  });
})();
