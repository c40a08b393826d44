// A small issue tracker whose definitions hold every relation and every shape of schema that the sky draws.
import { greeting, serve, text } from "../fixtures/raw-stdio.mjs";

const string = { type: "string" };
const object = (properties, ...required) => ({ type: "object", properties, required });
const filter = { $ref: "#/$defs/Filter" };
const issue = object({ id: string, title: string }, "id");

const tools = [
  {
    name: "search_issues",
    description: "Search issues with a filter. Filters nest: each is a comparison, or all of several other filters.",
    inputSchema: {
      ...object({ filter, page: object({ size: { type: "integer", maximum: 100 }, cursor: string }) }, "filter"),
      $defs: {
        Filter: {
          oneOf: [
            { title: "Compare", ...object({ field: string, equals: string }, "field", "equals") },
            { title: "All", ...object({ all: { type: "array", items: filter } }, "all") },
          ],
        },
      },
    },
    outputSchema: object({ total: { type: "integer" } }, "total"),
    _meta: { ui: { resourceUri: "ui://tracker/board" } },
  },
  {
    name: "create_issue",
    description: "Open an issue.",
    inputSchema: object({ title: string }, "title"),
    outputSchema: issue,
  },
  { name: "close_issue", description: "Close an issue.", inputSchema: object({ issue_id: string }, "issue_id") },
  { name: "write_file", description: "Attach a file to an issue.", inputSchema: object({ path: string }) },
];

serve({
  initialize: () => greeting("tracker", { tools: {}, resources: {} }),
  "tools/list": () => ({ tools }),
  "resources/list": () => ({ resources: [{ uri: "ui://tracker/board", name: "board" }] }),
  "resources/templates/list": () => ({ resourceTemplates: [] }),
  "tools/call": () => ({ ...text("done"), structuredContent: { id: "1", total: 0 } }),
});
