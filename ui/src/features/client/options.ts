import type { Capability, ClientOptions, Root } from "../../generated/api";

export const CAPABILITIES: Record<Capability, string> = {
  "form-elicitation": "Form elicitation",
  "url-elicitation": "URL elicitation",
  sampling: "Sampling",
  "sampling-tools": "Tools in sampling",
  roots: "Roots",
  tasks: "Tasks",
  apps: "Apps",
  skills: "Skills",
};

export const placeOf = (root: Root) => (typeof root === "string" ? root : root.uri);

/** Whether a capability has what it builds on. */
export function isPossible(capability: Capability, { roots = [], without = [] }: ClientOptions): boolean {
  if (capability === "roots") return roots.length > 0;
  return capability !== "sampling-tools" || !without.includes("sampling");
}

export const declared = (options: ClientOptions) =>
  (Object.keys(CAPABILITIES) as Capability[]).filter(
    (capability) => isPossible(capability, options) && !options.without?.includes(capability),
  );
