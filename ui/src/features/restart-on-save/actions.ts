import { pickPath, rpc, useCommand } from "../../backend";
import type { ServerId, ServerView } from "../../generated/api";

export const useRestartOnSave = (server: ServerId | null) =>
  useCommand("restart_on_save", server && { server }, ["servers", "calls"]).data;

/** Turns restart on save on or off. The folder is asked for only if the profile gives no hint of it. */
export async function toggleRestartOnSave({ id: server, profile }: ServerView) {
  if (profile.watchFolder !== undefined) return rpc("restart_folder_set", { server, folder: null });
  const folder = (await rpc("restart_folder_suggestion", { server })) ?? (await pickPath("folder"));
  if (folder !== null) await rpc("restart_folder_set", { server, folder });
}
