import { rpc } from "../../backend";
import type { Session } from "./Session";

/** The bridges of the frames that are on the page, by the id of their load. */
export const sessions = new Map<number, Session>();

/** Gives the app its chance to tear down first. */
export async function closeApp(load: number) {
  await sessions.get(load)?.tearDown();
  await rpc("app_close", { load });
}
