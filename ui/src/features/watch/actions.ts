import { pickPath, rpc, useCommand } from "../../backend";
import type { ServerView } from "../../generated/api";

/** What the latest save in the server's folder led to. */
export const useRestart = (server: string | undefined) =>
  useCommand("watch_restart", server === undefined ? null : { server }, ["servers"]).data ?? undefined;

/** Turns restart on save on or off. The folder is asked for only if the profile gives no hint of it. */
export async function toggleWatch({ name: server, profile }: ServerView) {
  if (profile.watchFolder !== undefined) return rpc("watch_set", { server, folder: null });
  const folder = (await rpc("watch_suggestion", { server })) ?? (await pickPath("folder"));
  if (folder !== null) await rpc("watch_set", { server, folder });
}
