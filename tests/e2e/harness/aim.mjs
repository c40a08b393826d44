// These run in the page. The driver measures an element and clicks later, when an answer may have moved it.

/** Swallows the next click if it begins beside `element`. False while that is disabled. */
export function takeAim(element) {
  if (element.matches(":disabled")) return false;
  const aim = { hasMissed: undefined, ended: new AbortController() };
  const guard = (event) => {
    aim.hasMissed ??= !element.contains(event.target);
    if (!aim.hasMissed) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
    addEventListener(type, guard, { capture: true, signal: aim.ended.signal });
  }
  globalThis.aim = aim;
  return true;
}

/** Whether the click has landed. */
export function endAim() {
  globalThis.aim?.ended.abort();
  return !globalThis.aim?.hasMissed;
}
