// A chunk of its own, which runs first: Rust answers while the rest of the page's code is being read.

import { readPreferences, rpc } from "./backend/rpc";

export const opening = {
  preferences: readPreferences(),
  viewState: rpc("view_state", {}),
  launch: rpc("launch", {}),
  servers: rpc("servers", {}),
};
