import type { ServerView } from "../generated/api";
import { asObject, type Json, parseJson } from "../lib/json";

/** Whether the server declared the capability at this path. */
export function serverDeclares({ handshake }: ServerView, ...path: string[]): boolean {
  const root: Json | undefined = parseJson(handshake?.capabilities ?? "{}").value;
  return Boolean(path.reduce((value, key) => asObject(value)?.get(key), root));
}
