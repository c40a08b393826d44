import { rpc, useCommand } from "../../backend";
import type { AppView, ItemRef, ServerView } from "../../generated/api";
import { itemId, selectItem } from "../../state/selection";
import { writeViewState } from "../../state/viewState";
import { unusedName } from "../servers/actions";
import type { Session } from "./Session";

const NO_APPS: AppView[] = [];

export const useOpenApps = () => useCommand("apps", {}, ["apps", "servers"]).data ?? NO_APPS;

/** The bridges of the frames that are on the page, by app. */
export const sessions = new Map<number, Session>();

/** Gives the app its chance to tear down first. */
export async function closeApp(app: number) {
  await sessions.get(app)?.tearDown();
  await rpc("app_close", { app });
}

/** With null, shows the list of all apps. */
export function showApp(item: ItemRef | null) {
  writeViewState("app-shown", item && itemId(item));
  writeViewState("view", "apps");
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
  const name = known?.name ?? unusedName("coffee", servers);
  if (!known) await rpc("server_save", { name, previous: null, profile: COFFEE, secret: [] });
  const item: ItemRef = { server: name, kind: "tool", key: "get_coffee_place_card" };
  if (overSky && window.innerWidth >= ROOM_FOR_SKY_AND_CARD) writeViewState(modeKey(item), "pip");
  selectItem(item);
  await rpc("app_launch", { item });
}
