import { type RefObject, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";

/** The time, renewed twice a second while `ticking`. */
export function useNow(ticking: boolean): number {
  const [, tick] = useState(0);
  useEffect(() => {
    if (!ticking) return;
    const timer = setInterval(() => tick(Date.now()), 500);
    return () => clearInterval(timer);
  }, [ticking]);
  return Date.now();
}

/** `value`, or the last one that was not undefined. */
export function useLastDefined<T>(value: T | undefined): T | undefined {
  const [last, setLast] = useState(value);
  if (value !== undefined && value !== last) setLast(value);
  return value ?? last;
}

/** `value`, once it has stayed the same for `milliseconds`. */
export function useSettled<T>(value: T, milliseconds: number): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}

export function useSize(element: RefObject<HTMLElement | null>) {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && setSize(entry.contentRect));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [element]);
  return size;
}

/** `action`, which does nothing while the promise that it last returned is pending. */
export function useOneAtATime<Input extends unknown[]>(action: ((...input: Input) => unknown) | undefined) {
  const isBusy = useRef(false);
  return (...input: Input) => {
    if (isBusy.current) return;
    const outcome = action?.(...input);
    if (!(outcome instanceof Promise)) return;
    isBusy.current = true;
    const release = () => (isBusy.current = false);
    outcome.then(release, release);
  };
}

const isMac = navigator.userAgent.includes("Mac");
export const MODIFIER = isMac ? "⌘" : "Ctrl";

/** Only Shift makes a letter a capital. Caps Lock would too, and with ⌘ held macOS reports every letter as small. */
function keyOf({ key, shiftKey }: KeyboardEvent) {
  if (key?.length !== 1) return key;
  return shiftKey ? key.toUpperCase() : key.toLowerCase();
}

/** Runs `action` on a key, such as "F6" or "Mod+k", unless a dialog or a menu is open or the key is meant for another part. */
export function useShortcut(
  shortcut: string,
  action: (event: KeyboardEvent) => void,
  isMeant = (_focused: Element) => true,
) {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    // With these it is another key, such as macOS's ⌃⌘F for full screen or a character typed with AltGr.
    if (event.altKey || (isMac && event.ctrlKey)) return;
    const pressed = `${(isMac ? event.metaKey : event.ctrlKey) ? "Mod+" : ""}${keyOf(event)}`;
    if (pressed !== shortcut || event.repeat || document.querySelector(".overlay, .popover")) return;
    if (!isMeant(event.target as Element)) return;
    event.preventDefault();
    event.stopPropagation();
    action(event);
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKey(event);
    window.addEventListener("keydown", listener, true);
    return () => window.removeEventListener("keydown", listener, true);
  }, []);
}
