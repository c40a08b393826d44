import { expect, test } from "vitest";
import { afterEdit, isWholeSecret, withMarks } from "./storedSecrets";

const [A, B] = ["a1", "b2"].map((id) => `\${secret:${id}}`);

test("text is edited around its stored secrets, which stay unless their mark is removed", () => {
  const url = `db://me:${A}@host?key=${B}`;
  expect(withMarks(url)).toEqual("db://me:●@host?key=●");
  expect(afterEdit(url, "db://me:●@other?key=●", 15)).toEqual(`db://me:${A}@other?key=${B}`);
  expect(afterEdit(url, "db://me:new@host?key=●", 11)).toEqual(`db://me:new@host?key=${B}`);
  expect(afterEdit(afterEdit(A, "●x", 2), "●", 1)).toEqual(A);
  expect(afterEdit(A + B, "●", 0)).toEqual(B);
  expect(afterEdit(A + B, "●", 1)).toEqual(A);
  expect(afterEdit(`😀●${A}`, "😀●●!", 5)).toEqual(`😀●${A}!`);
  expect([A, url, ""].map(isWholeSecret)).toEqual([true, false, false]);
});

test("line ends outlast an edit, and a mark that the text really holds stays one", () => {
  expect(withMarks("a\r\nb↵")).toEqual("a↵↵b↵");
  expect(afterEdit("a\r\nb↵", "a↵↵bc↵", 5)).toEqual("a\r\nbc↵");
  expect(afterEdit("", "a↵b", 3)).toEqual("a\nb");
});
