import { expect, test } from "vitest";
import { READY_STATES } from "./states";

const data = {
  title: "Open orders",
  state: "open",
  at: "2026-01-02T03:04:05Z",
  orders: [
    { id: 1, name: "Tea", link: "https://shop.test/1", tags: ["hot"] },
    { id: 2, name: "Milk", link: "https://shop.test/2", tags: [] },
  ],
};
const result = { content: [{ type: "text", text: JSON.stringify(data) }], structuredContent: data };

test("the empty state empties lists, in the text as well", () => {
  const { content, structuredContent } = READY_STATES.Empty(result);
  expect(structuredContent).toEqual({ ...data, orders: [] });
  expect(JSON.parse(content[0].text)).toEqual(structuredContent);
});

test("a result without a list is emptied of its values", () => {
  const plain = { content: [{ type: "text", text: "[not JSON" }], structuredContent: { name: "Tea", count: 3 } };
  expect(READY_STATES.Empty(plain)).toEqual({
    content: [{ type: "text", text: "" }],
    structuredContent: { name: "", count: 0 },
  });
});

test("the long state has many rows and long prose, and keeps what the app must parse", () => {
  const { title, state, at, orders } = READY_STATES.Long(result).structuredContent;
  expect([title.length > 60, state, at]).toEqual([true, "open", data.at]);
  expect(new Set(orders.map(({ id }) => id)).size).toBe(60);
  expect(orders[2]).toMatchObject({ name: "Tea Tea Tea Tea Tea Tea", link: "https://shop.test/1", tags: ["hot"] });
});
