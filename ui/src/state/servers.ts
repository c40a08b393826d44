import { rpc } from "../backend";
import type { ClientOptions, Profile, ServerId, ServerView } from "../generated/api";

export const connect = (server: ServerId) => rpc("server_connect", { server });

export const saveNewServer = (name: string, profile: Profile) =>
  rpc("server_save", { server: null, name, profile, secret: [] });

export const isRunning = ({ state }: ServerView) => state === "connected" || state === "connecting";

/** Whether this window can send to it. A tapped server, an agent's or a recorded one is only read of. */
export const isReachable = ({ state, observed }: ServerView) => state === "connected" && !observed;

/** `name`, or `name-2` and so on if a server has it. */
export function unusedName(name: string, servers: { name: string }[]): string {
  let candidate = name;
  for (let suffix = 2; servers.some((server) => server.name === candidate); suffix++) candidate = `${name}-${suffix}`;
  return candidate;
}

export function setClient({ id, profile }: ServerView, changes: ClientOptions) {
  const { without, roots, samplingAnswer, requestMeta } = { ...profile, ...changes };
  return rpc("client_set", { server: id, options: { without, roots, samplingAnswer, requestMeta } });
}

/** What connecting it again does. Merak cannot restart a server that it has not started. */
export const restartVerb = ({ profile }: ServerView) => (profile.command === undefined ? "Reconnect" : "Restart");
