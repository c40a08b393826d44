import { expect, test } from "vitest";
import { rootShape } from "../schema/shape";
import { offersFor } from "./offers";

const VALUES = { issue_id: ['"A-1"', "9007199254740993"], issueId: ['"7"', "7"], title: ['"x"'] };
const shapeOf = (type) =>
  rootShape(JSON.stringify({ type: "object", properties: { a: { type } } })).properties[0].shape();

test.each([
  ["issueId", "string", ['"A-1"', '"9007199254740993"', '"7"']],
  ["parent.issue_id", "integer", ["9007199254740993", "7"]],
  ["title[2]", "string", ['"x"']],
  ["title", "boolean", []],
  ["id", "string", []],
])("the field %s of type %s is offered what fits", (path, type, offered) => {
  expect(offersFor(VALUES, path, shapeOf(type)).map(({ json }) => json)).toEqual(offered);
});
