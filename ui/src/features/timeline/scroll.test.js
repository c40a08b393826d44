import { expect, test } from "vitest";
import { pageAt, positionShowing, ROW_HEIGHT, scrollScale } from "./scroll";

const HEIGHT = 301;

test.each([20, 100_000, 1_000_000, 50_000_000])("the scroll bar reaches both ends of %i rows", (count) => {
  const { spacer, toPosition } = scrollScale(count, HEIGHT);
  expect(spacer * 1.5).toBeLessThan(33_000_000);
  expect(toPosition(0)).toBe(0);
  expect(toPosition(spacer - HEIGHT - 0.67) + HEIGHT).toBe(count * ROW_HEIGHT);
});

test("a short list scrolls pixel for pixel", () => {
  expect(scrollScale(1000, HEIGHT).toPosition(440)).toBe(440);
  expect(scrollScale(3, HEIGHT).toPosition(0)).toBe(0);
});

test.each([0, 39, 40, 999_999])("the page at row %i holds every row in sight", (row) => {
  const position = positionShowing(row, 5000, HEIGHT);
  const { offset, limit } = pageAt(position, HEIGHT);
  expect(offset * ROW_HEIGHT).toBeLessThanOrEqual(position);
  expect((offset + limit) * ROW_HEIGHT).toBeGreaterThanOrEqual(position + HEIGHT);
});
