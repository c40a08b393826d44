import assert from "node:assert/strict";
import { windowTest } from "./harness/index.mjs";

for (const theme of ["dark", "light"]) {
  windowTest(`the window follows a system that is ${theme}`, { theme }, async (window) => {
    assert.equal(await window.run(() => document.documentElement.dataset.scheme), theme);
  });
}
