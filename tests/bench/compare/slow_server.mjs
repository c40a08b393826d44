// A server with a known delay: its tool `wait` answers after 50 ms and 2 ms for each `step`.
import { setTimeout as sleep } from "node:timers/promises";
import { greeting, serve, text, tool } from "../../fixtures/raw-stdio.mjs";

serve({
  initialize: () => greeting("slow"),
  "tools/list": () => ({
    tools: [{ ...tool("wait", { step: { type: "integer" } }), annotations: { readOnlyHint: true } }],
  }),
  "tools/call": ({ params }) => sleep(50 + 2 * params.arguments.step, text("done")),
});
