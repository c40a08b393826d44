import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { together } from "./together";

beforeEach(() => vi.useFakeTimers({ now: 0 }));
afterEach(() => vi.useRealTimers());

const answerAfter = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const timeOf = (answer) => together(answer).then(Date.now, (error) => `${error} at ${Date.now()}`);

test("answers that were asked for together come with the last, or soon after the first", async () => {
  const quick = Promise.all([2, 9].map((ms) => timeOf(answerAfter(ms))));
  await vi.advanceTimersByTimeAsync(100);
  const mixed = Promise.all([5, 20, 400].map((ms) => timeOf(answerAfter(ms))));
  await vi.runAllTimersAsync();
  expect(await quick).toEqual([9, 9]);
  expect(await mixed).toEqual([135, 135, 500]);
});

test("an answer does not wait for one that was asked for at another time", async () => {
  const earlier = timeOf(answerAfter(20));
  await vi.advanceTimersByTimeAsync(1);
  const later = timeOf(answerAfter(3));
  await vi.runAllTimersAsync();
  expect([await earlier, await later]).toEqual([20, 4]);
});

test("a failure is its asker's alone", async () => {
  const failing = answerAfter(1).then(() => Promise.reject("refused"));
  const both = Promise.all([timeOf(failing), timeOf(answerAfter(4))]);
  await vi.runAllTimersAsync();
  expect(await both).toEqual(["refused at 4", 4]);
});
