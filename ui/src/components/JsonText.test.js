import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { JsonText } from "./JsonText";

const classesOf = (text) => renderToStaticMarkup(createElement(JsonText, { text })).match(/json-\w+/g);

test("each kind of token has its colour", () => {
  expect(classesOf('{"a": ["b:", -1.5e3, null]}')).toEqual(["json-key", "json-string", "json-number", "json-literal"]);
});

test("a string that the slice cuts short is one token", () => {
  expect(classesOf(`{"text": "${'{\\"id\\":1},'.repeat(1000)}`)).toEqual(["json-key", "json-string"]);
});
