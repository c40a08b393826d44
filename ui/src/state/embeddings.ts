import { useQuery } from "@tanstack/react-query";
import { commandQuery, pickPath, rpc } from "../backend";
import type { EmbeddingsView } from "../generated/api";
import { useCatalogsVersion } from "./costs";
import { attempt } from "./toasts";

// With the servers too, so that a model that the command line has installed is noticed.
const embeddingsQuery = () => commandQuery("embeddings", {}, ["embeddings", "servers"]);

export const useEmbeddings = () => useQuery(embeddingsQuery()).data;

export const useHasEmbeddings = () => useQuery({ ...embeddingsQuery(), select: ({ isInstalled }) => isInstalled }).data;

/** Changes whenever likeness may: with the lists, and when the model has read them. */
export function useLikenessVersion() {
  const select = ({ isInstalled, edition }: EmbeddingsView) => edition * 2 + Number(isInstalled);
  return [useCatalogsVersion(), useQuery({ ...embeddingsQuery(), select }).data ?? 0];
}

export const downloadEmbeddings = () => attempt(rpc("embeddings_install", { folder: null }));

export async function installEmbeddingsFromFolder() {
  const folder = await pickPath("folder");
  if (folder !== null) await rpc("embeddings_install", { folder });
}
