// Every tool of three real servers, called from its form.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  choose,
  connect,
  everything,
  field,
  filesystem,
  Key,
  labelled,
  openItem,
  openTab,
  rpc,
  TESTS,
  windowTest,
} from "./harness/index.mjs";

const python = join(TESTS, "../target/python", process.platform === "win32" ? "Scripts" : "bin", "python");
const pydantic = { command: python, args: [join(TESTS, "fixtures/pydantic/server.py")] };

function options({ folder }) {
  mkdirSync(join(folder, "files"));
  // One of its tools is offered only to a client with roots.
  const withRoots = { ...everything(), roots: [folder] };
  return { servers: { everything: withRoots, filesystem: filesystem(join(folder, "files")), pydantic } };
}

windowTest("real servers' forms", options, async (window, t) => {
  const type = (fields) => async () => {
    for (const [path, text] of Object.entries(fields)) await window.type(field(path), text);
  };
  const press = (label) => () => window.click(labelled(label));
  const pick = (path, option) => () => choose(window, `[data-select="${path}"]`, option);
  const example = () => window.press("e", Key.CONTROL);
  const sending = (text) => () => window.find(".item-preview code", text);
  const answer = (button) => ({ after: () => window.click(".question footer button", button) });
  const sample = {
    after: async () => {
      await window.type(labelled("The model's answer"), "Vega");
      await window.click(".question footer button", "Send");
    },
  };

  /** Each tool has the steps that fill its form, any to take once it runs, and last a text that its result holds. */
  async function callAll(server, tools) {
    await connect(window, server);
    for (const [name, steps] of Object.entries(tools)) {
      await openItem(window, name);
      for (const step of steps) if (typeof step === "function") await step();
      await window.gone(".item-verdict");
      await window.click(".detail .button.primary");
      for (const step of steps) await step.after?.();
      await window.find(".result-status", "ok ·");
      await window.find(".result-body", steps.at(-1));
    }
    const { items } = await rpc(window, "catalog", { server });
    const listed = items.filter(({ kind }) => kind === "tool").map(({ key }) => key);
    assert.deepEqual(listed.sort(), Object.keys(tools).sort());
  }

  // Without a GPU, drawing the sky would take most of the time.
  await openTab(window, "Tests");

  await t.test("server-everything", () =>
    callAll("everything", {
      echo: [type({ message: "hi" }), "Echo: hi"],
      "get-annotated-message": [pick("messageType", "success"), "completed successfully"],
      "get-env": ["PATH"],
      "get-resource-links": [type({ count: "2" }), "2 resource links"],
      "get-resource-reference": [pick("resourceType", "Text"), type({ resourceId: "3" }), "text/3"],
      "get-roots-list": ["merak-e2e-"],
      "get-structured-content": [pick("location", "Chicago"), "drizzle"],
      "get-sum": [type({ a: "-0.5", b: "2" }), "is 1.5"],
      "get-tiny-image": ["MCP logo"],
      // Without `data` the tool would fetch from the internet.
      "gzip-file-as-resource": [type({ name: "a.gz", data: "data:,hello" }), sending("data:,hello"), "a.gz"],
      "toggle-simulated-logging": ["Started"],
      "toggle-subscriber-updates": ["Started"],
      "trigger-long-running-operation": [type({ duration: "0.1", steps: "1" }), "completed"],
      "trigger-elicitation-request": [answer("Decline"), "declined"],
      "trigger-elicitation-request-async": [answer("Decline"), "declined"],
      "trigger-url-elicitation": [type({ url: "https://merak.invalid/" }), answer("Decline"), "declined"],
      "trigger-sampling-request": [type({ prompt: "A star?" }), sample, "Vega"],
      "trigger-sampling-request-async": [type({ prompt: "A star?" }), sample, "Vega"],
      "simulate-research-query": [type({ topic: "stars" }), "Research Report"],
    }),
  );

  await t.test("server-filesystem", async () => {
    const [path, moved] = ["d/a.txt", "d/b.txt"];
    await callAll("filesystem", {
      list_allowed_directories: ["files"],
      create_directory: [type({ path: "d" }), "Successfully created"],
      write_file: [type({ path, content: `one${Key.ENTER}two` }), "Successfully wrote"],
      edit_file: [press("Add item: edits"), type({ path, "edits[0].oldText": "two", "edits[0].newText": "2" }), "+2"],
      read_file: [type({ path, head: "1" }), "one"],
      read_text_file: [type({ path }), "one\n2"],
      read_media_file: [type({ path }), "octet-stream"],
      read_multiple_files: [press("Add item: paths"), type({ "paths[0]": path }), "one\n2"],
      list_directory: [type({ path: "d" }), "[FILE] a.txt"],
      list_directory_with_sizes: [type({ path: "d" }), pick("sortBy", "size"), "5 B"],
      directory_tree: [press("Add item: excludePatterns"), type({ path: "d", "excludePatterns[0]": "x" }), "a.txt"],
      search_files: [type({ path: "d", pattern: "*.txt" }), "a.txt"],
      get_file_info: [type({ path }), "size: 5"],
      move_file: [type({ source: path, destination: moved }), "Successfully moved"],
    });
    assert.equal(readFileSync(join(window.folder, "files", moved), "utf8"), "one\n2");
  });

  await t.test("a Pydantic server", () =>
    callAll("pydantic", {
      scalars: [
        pick("Kind of price", "string"),
        type({ count: "9007199254740993", price: "1.10", note: "abc" }),
        "(9007199254740993, Decimal('1.10'), 'abc', False)",
      ],
      enums: [
        pick("level", "1"),
        pick("mode", "null"),
        () => window.click(".field-choices label", "blue"),
        "('red', 'low', None, ['blue'])",
      ],
      nested: [
        press("Fill in: person.home"),
        type({ "person.name": "A", "person.age": "30", "person.home.city": "Oslo" }),
        "Person(name='A', age=30, home=Address(city='Oslo', floor=None))",
      ],
      tree: [
        press("Add item: root.kids"),
        type({ "root.kids[0].name": "leaf" }),
        "Node(name='', kids=[Node(name='leaf', kids=[])])",
      ],
      tagged: [
        pick("Kind of pet", "Dog"),
        press("Add item: pet.tricks"),
        type({ "pet.tricks[0]": "sit" }),
        "Dog(kind='dog', tricks={'sit'})",
      ],
      containers: [example, "((1.0, 'example'), {'key': 1}, [[1]], None)"],
      formats: [example, "2025-01-31 09:30:00+00:00 2025-01-31 1:30:00 3f2b8c1e"],
    }),
  );
});
