import { expect, test } from "vitest";
import { accessOfDraft, draftOfAccess } from "./access";

const saved = (original, changes = {}) =>
  JSON.parse(JSON.stringify(accessOfDraft({ ...draftOfAccess(original), ...changes }, original)));

test.each([
  {},
  { oauth: { enabled: true, clientId: "a", callbackPort: 8080, scopes: ["x", "y"], tokenUrl: "kept" }, proxy: "none" },
  { oauth: { enabled: false }, caFile: "/ca.pem" },
])("untouched settings are saved as they were: %j", (profile) => {
  expect(saved(profile)).toEqual(profile);
});

test("typed text is trimmed, and an emptied field is left out", () => {
  const original = { oauth: { enabled: false, callbackPort: 8080, clientId: "a" }, proxy: "none" };
  const changes = { grant: "client-credentials", scopes: " x  y ", redirectUri: "", clientId: " b ", proxy: " " };
  expect(saved(original, changes)).toEqual({
    oauth: { grant: "client-credentials", scopes: ["x", "y"], clientId: "b" },
  });
});
