import { expect, test } from "vitest";
import { draftOfProfile, edited, profileOfDraft, withEdit } from "./profile";

const saved = (original, changes = {}) =>
  JSON.parse(JSON.stringify(profileOfDraft({ ...draftOfProfile(original), ...changes }, original).profile));

test.each([
  '{"command":"node","args":["my servers/s.js","","{\\"k\\": 1}"],"env":{"__proto__":"x"},"logLevel":"info","disabled":true}',
  '{"type":"sse","url":"http://127.0.0.1/sse","headers":{"A":"b"},"protocol":"2024-11-05","idleTimeoutSecs":0.5}',
  '{"command":"uv","args":["run","s.py"],"env":{"PORT":"8000"},"url":"http://127.0.0.1:8000/mcp","headers":{"A":"b"}}',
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

test("an edit gives way only where the pasted text has changed its field", () => {
  const first = draftOfProfile({ command: "node", env: { KEY: "first" } });
  const edits = withEdit({}, { env: [{ name: "KEY", value: "first", secret: true }], cwd: "/srv" }, first);
  expect(edited({ ...first, command: "nodejs" }, edits).env[0].secret).toBe(true);
  expect(edited(draftOfProfile({ command: "python" }), edits)).toMatchObject({ env: [], cwd: "/srv" });
});

test("mending one pasted variable keeps the locks, changes and additions of the others", () => {
  const pasted = (PORT, CUSTOMER = "acme") => draftOfProfile({ command: "node", env: { PORT, CUSTOMER, GONE: "1" } });
  const pair = (name, value, secret = false) => ({ name, value, secret });
  const own = [pair("PORT", "3000"), pair("CUSTOMER", "acme", true), pair("MINE", "1")];
  const edits = withEdit({}, { env: own }, pasted("3000"));
  expect(edited(pasted("3001"), edits).env).toEqual([pair("PORT", "3001"), own[1], own[2]]);
  expect(edited(pasted("3000", "other"), edits).env[1]).toEqual(pair("CUSTOMER", "other", true));
});
