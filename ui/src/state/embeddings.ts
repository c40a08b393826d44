import { useQuery } from "@tanstack/react-query";
import { commandQuery, pickPath, queryClient, rpc } from "../backend";
import type { EmbeddingsView, ServerView } from "../generated/api";
import { catalogsVersion, useCatalogsVersion } from "./costs";
import { attempt } from "./toasts";

// With the servers too, so that a model that the command line has installed is noticed.
const embeddingsQuery = () => commandQuery("embeddings", {}, ["embeddings", "servers"]);

export const useEmbeddings = () => useQuery(embeddingsQuery()).data;

export const useHasEmbeddings = () => useQuery({ ...embeddingsQuery(), select: ({ isInstalled }) => isInstalled }).data;

const meaningsVersion = (view: EmbeddingsView | undefined) => (view ? view.edition * 2 + Number(view.isInstalled) : 0);

/** Changes whenever likeness may: with the lists, and when the model has read them. */
export const useLikenessVersion = () => [
  useCatalogsVersion(),
  useQuery({ ...embeddingsQuery(), select: meaningsVersion }).data ?? 0,
];

/** The version that the page is about to be drawn with. */
export const likenessVersionOf = (servers: ServerView[]) => [
  catalogsVersion(servers),
  meaningsVersion(queryClient.getQueryData(embeddingsQuery().queryKey)),
];

export const downloadEmbeddings = () => attempt(rpc("embeddings_install", { folder: null }));

export async function installEmbeddingsFromFolder() {
  const folder = await pickPath("folder");
  if (folder !== null) await rpc("embeddings_install", { folder });
}
