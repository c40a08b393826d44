// The probe runs inside an app before its own code. It makes the frame look like the emulated host, and tells Merak
// what a developer would see. The app can forge or silence all of this, so it feeds the diagnosis and never a permission.
//
// This part is the line to the host: the look that comes in, and the keys that go out.
(() => {
  const host = parent;
  probe.post = (message) => host.postMessage({ jsonrpc: "2.0", ...message }, "*");
  probe.tell = (what, params) => probe.post({ method: `app/${what}`, params });

  /** Hears the host before the app does. */
  probe.onMessage = (listener) =>
    addEventListener("message", (event) => event.source === host && event.data && listener(event.data, event), true);

  // `Look` in ui/src/widgets/app/emulation.ts.
  try {
    probe.look = JSON.parse(window.name);
  } catch {
    // The app has renamed its frame and reloaded. The look comes again once it has loaded.
    probe.look = {};
  }
  const lookListeners = [];
  probe.onLookChange = (listener) => lookListeners.push(listener);
  probe.onMessage(({ method, params }, event) => {
    if (method !== "app/look") return;
    event.stopImmediatePropagation();
    const before = probe.look;
    if (JSON.stringify(params) === JSON.stringify(before)) return;
    probe.look = params;
    window.name = JSON.stringify(params);
    for (const listener of lookListeners) listener(before);
  });

  // Keys pressed in a frame never reach the page around it.
  const passOn = (keys) => (event) => {
    const { ctrlKey, metaKey, shiftKey } = event;
    // As `keyOf` in ui/src/lib/hooks.ts does it.
    const key = event.key?.length === 1 ? event.key[shiftKey ? "toUpperCase" : "toLowerCase"]() : event.key;
    if (event.defaultPrevented || !keys.includes(ctrlKey || metaKey ? `Mod+${key}` : key)) return;
    event.preventDefault();
    probe.tell("key", { key, ctrlKey, metaKey, shiftKey });
  };
  addEventListener("keydown", passOn(["F6", "Mod+r", "Mod+p", "Mod+P"]), true);
  // The app may have its own use for these.
  addEventListener("keydown", passOn(["Mod+k", "Mod+."]));

  const TOUCH_PAUSE_MS = 250;
  let touchedAt = -TOUCH_PAUSE_MS;
  for (const type of ["pointerup", "keydown", "input", "change"]) {
    const note = ({ isTrusted, timeStamp }) => {
      if (!isTrusted || timeStamp - touchedAt < TOUCH_PAUSE_MS) return;
      touchedAt = timeStamp;
      probe.tell("touched", {});
    };
    addEventListener(type, note, true);
  }
})();
