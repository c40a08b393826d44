import assert from "node:assert/strict";
import { choose, connect, fixture, labelled, openTab, until, windowTest } from "./harness/index.mjs";

const servers = { fragile: fixture("fragile-server.mjs"), racing: fixture("racing-server.mjs", "stdio") };
const FAULTY = [
  "get_order",
  "crashes",
  "crashes_later",
  "hangs",
  "breaks_output",
  "leaks_trace",
  "throws",
  "second_branch",
  "get_customer",
  "hangs_after_progress",
];

windowTest("fuzz and load", { servers }, async (window, t) => {
  const press = (label) => window.click(".tests-bar button", label);
  const ended = (selector, text) => window.find(`.pressure[data-running="false"] ${selector}`, text);
  const set = async (label, value) => {
    await window.click(".pressure-field", label);
    await window.fill(".pressure-field > .input:focus", value);
  };

  await t.test("a finding is shrunk, and one click saves it as a test that fails", async () => {
    await connect(window, "fragile");
    await openTab(window, "Tests");
    await window.click(".segment", "Fuzz");
    for (const tool of FAULTY) await window.click(".fuzzed-tools code", tool);
    await press("Fuzz 5 tools");
    await ended(".pressure-status", "1 error, 1 warning");
    await window.find(".fuzz-finding .well", '{"page":-1}');
    assert.match(
      (await window.texts(".fuzzed-tools li")).find((row) => row.includes("erase")),
      /skipped/,
    );
    await window.click(".fuzz-finding button", "Show message");
    await window.find(".message", "no such page");
    assert.equal(await window.count(".timeline-origin"), 0);
    await window.click(".fuzz-finding button", "Save as test");
    await window.click(".fuzz-finding button", "Show saved test");
    await window.click("button", "Run all");
    await window.find(".saved-heading", "1 failed");
  });

  await t.test("a tool that may write is fuzzed only after a question, and a run can be stopped", async () => {
    await window.click(".segment", "Fuzz");
    for (const tool of ["erase", "hangs"]) await window.click(".fuzzed-tools code", tool);
    await press("Fuzz 7 tools");
    await window.find(".dialog", "erase may write");
    await window.click(".dialog footer button", "Fuzz");
    await window.find(".pressure-status", "Fuzzing hangs");
    await press("Stop");
    await ended("p", "Stopped before its end.");
  });

  await t.test("a load test shows a race", async () => {
    await connect(window, "racing");
    await window.click(".segment", "Load");
    await choose(window, '[data-select="What to call"]', "create");
    await set("In flight", "20");
    await set("Calls in all", "20");
    await press("Start");
    await window.click(".dialog footer button", "Load");
    await ended(".load-summary", "20 successful calls got 10 distinct replies");
    await window.click(".pressure button", "Show the slowest");
    await window.find(".message", "key-");
  });

  await t.test("it draws while it runs, outlasts a reload, and keeps its figures when stopped", async () => {
    await choose(window, '[data-select="What to call"]', "flaky");
    await window.fill(labelled("Arguments of each call"), '{"n": "{{counter}}"}');
    await set("Calls in all", "1000000");
    await set("Calls a second", "200");
    await set("Max errors, %", "1");
    await press("Start");
    await window.find('.pressure[data-running="true"] .load-replies', "Busy");
    await window.reload();
    const drawn = () => window.run(() => document.querySelector(".load-chart path")?.getAttribute("d").includes("L"));
    await until("a line of several stretches", drawn);
    await press("Stop");
    await ended("[role=alert]", "more than 1%");
    assert.notEqual(await window.count(".load-chart rect"), 0);
  });

  await t.test("figures say what they are of, and Disconnect stops a test", async () => {
    await choose(window, '[data-select="What to call"]', "create");
    await ended("h3", "Run of flaky · max errors 1%");
    await choose(window, '[data-select="What to call"]', "flaky");
    await press("Start");
    await window.find('.pressure[data-running="true"] .load-replies');
    await window.click(".server-row > .row", "racing");
    await window.click(".server-pane button", "Disconnect");
    await window.gone('.pressure[data-running="true"]');
  });
});
