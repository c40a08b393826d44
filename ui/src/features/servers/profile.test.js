import { expect, test } from "vitest";
import { draftOfProfile, profileOfDraft } from "./profile";

const saved = (original, changes = {}) =>
  JSON.parse(JSON.stringify(profileOfDraft({ ...draftOfProfile(original), ...changes }, original).profile));

test.each([
  '{"command":"node","args":["my servers/s.js","","{\\"k\\": 1}"],"env":{"__proto__":"x"},"logLevel":"info","disabled":true}',
  '{"type":"sse","url":"http://127.0.0.1/sse","headers":{"A":"b"},"protocol":"2024-11-05","idleTimeoutSecs":0.5}',
])("an untouched profile is saved as it was: %s", (text) => {
  expect(saved(JSON.parse(text))).toEqual(JSON.parse(text));
});

test("a change of transport drops the other transport's keys", () => {
  const changes = { transport: "auto", url: " http://127.0.0.1/mcp " };
  expect(saved({ command: "node", env: { A: "1" } }, changes)).toEqual({ url: "http://127.0.0.1/mcp" });
});

test.each([
  [{ command: " " }, "Give the command"],
  [{ idleTimeout: "soon" }, "idle time-out"],
  [{ env: [{ name: "", value: "1" }] }, "no name"],
  [
    {
      env: [
        { name: "A", value: "1" },
        { name: "A ", value: "2" },
      ],
    },
    "A is given twice",
  ],
])("%j is refused with its cause", (changes, message) => {
  expect(() => saved({ command: "node" }, changes)).toThrow(message);
});
