import { expect, test } from "vitest";
import { rank } from "./rank";

const entries = [
  { label: "Disconnect", context: "files" },
  { label: "read_text_file", context: "files · tool" },
  { label: "Connect", context: "shop" },
  { label: "Connect", context: "files" },
  { label: "read", context: "shop · tool" },
];
const found = (query) => rank(entries, query).map(({ label, context }) => `${label} ${context.split(" ")[0]}`);

test.each([
  ["read", ["read shop", "read_text_file files"]],
  ["FILES conn", ["Connect files", "Disconnect files"]],
  ["rtf", ["read_text_file files"]],
  ["(", []],
])("%s finds %j", (query, expected) => expect(found(query)).toEqual(expected));
