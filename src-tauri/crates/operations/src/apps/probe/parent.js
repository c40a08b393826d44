// In the reference host, the frame around an app has the app's own origin. Ours has another, so reading a name that
// windows do not have would throw. Vue reads such names of whatever it keeps in a `ref`, the SDK's `App` included.
(() => {
  const relay = parent;
  const postMessage = relay.postMessage.bind(relay);
  let hasWarned = false;

  function read(name) {
    if (name === "postMessage") return postMessage;
    if (name === Symbol.toStringTag) return "Window";
    if (name in window || typeof name === "symbol" || name === "then") return relay[name];
    if (!hasWarned) {
      console.warn(
        `The app read ${name} of window.parent, which throws in hosts that give that frame another origin. ` +
          "With Vue, keep the App in a shallowRef.",
      );
    }
    hasWarned = true;
  }

  const standIn = new Proxy({}, { get: (_, name) => read(name), set: (_, name, to) => Reflect.set(relay, name, to) });
  window.parent = standIn;

  // Apps compare a message's source with their parent.
  const { get: sourceOf } = Object.getOwnPropertyDescriptor(MessageEvent.prototype, "source");
  Object.defineProperty(MessageEvent.prototype, "source", {
    get() {
      const source = sourceOf.call(this);
      return source === relay ? standIn : source;
    },
  });
})();
