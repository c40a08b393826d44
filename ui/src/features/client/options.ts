import { rpc } from "../../backend";
import type { Capability, ClientOptions, Root, ServerView } from "../../generated/api";
import { asObject, type Json, parseJson } from "../../lib/json";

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

export function setClient({ name, profile }: ServerView, changes: ClientOptions) {
  const { without, roots, samplingAnswer, requestMeta } = { ...profile, ...changes };
  return rpc("client_set", { server: name, options: { without, roots, samplingAnswer, requestMeta } });
}

/** Whether the server declared the capability at this path. */
export function serverDeclares({ handshake }: ServerView, ...path: string[]): boolean {
  const root: Json | undefined = parseJson(handshake?.capabilities ?? "{}").value;
  return Boolean(path.reduce((value, key) => asObject(value)?.get(key), root));
}
