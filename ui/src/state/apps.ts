import { rpc, useCommand } from "../backend";
import type { AppView, ItemRef, ServerView } from "../generated/api";
import { showView } from "./layout";
import { itemId, selectItem } from "./selection";
import { saveNewServer, unusedName } from "./servers";
import { writeViewState } from "./viewState";

const NO_APPS: AppView[] = [];

const useAllApps = () => useCommand("apps", {}, ["apps", "servers"]).data ?? NO_APPS;

/** Those of the Apps view. */
export const useOpenApps = () => useAllApps().filter((app) => !app.isInChat);

export const useChatApp = (call: number | null) => useAllApps().find((app) => app.call === call);

/** With null, shows the list of all apps. */
export function showApp(app: number | null) {
  writeViewState("app-shown", app);
  showView("apps");
}

export const modeKey = (item: ItemRef) => `app-mode:${itemId(item)}`;

/** Merak reads `merak serve` as its own executable, wherever that is by then. */
const COFFEE = { command: "merak", args: ["serve", "coffee"] };

const ROOM_FOR_SKY_AND_CARD = 1200;

/** Adds the bundled coffee server unless it is there, and opens its card. */
export async function tryCoffee(servers: ServerView[], { overSky = false } = {}) {
  const known = servers.find(
    ({ profile }) => profile.command === "merak" && profile.args?.join(" ") === "serve coffee",
  );
  const server = known?.id ?? (await saveNewServer(unusedName("coffee", servers), COFFEE));
  const item: ItemRef = { server, kind: "tool", key: "get_coffee_place_card" };
  if (overSky && window.innerWidth >= ROOM_FOR_SKY_AND_CARD) writeViewState(modeKey(item), "pip");
  selectItem(item);
  await rpc("app_launch", { item });
}
