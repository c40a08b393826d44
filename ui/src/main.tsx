import { Boundary } from "./components/Boundary";
import { ignoreSecondClicks } from "./lib/doubleClicks";
import { opening } from "./opening";
import "./styles/base.css";
import "./components/controls.css";
import "./components/overlays.css";
import "./components/tabs.css";
import "./components/content.css";
import "./components/waiting-cards.css";
import "./shell/shell.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { queryClient, serversQuery } from "./backend";
import { hideBrowserMenu } from "./lib/rightClicks";
import { followTheme } from "./lib/theme";
import { App } from "./shell/App";
import { restoreSelection } from "./state/selection";
import { attempt } from "./state/toasts";
import { restoreViewState } from "./state/viewState";

followTheme();
ignoreSecondClicks();
hideBrowserMenu();
const restored = Promise.all([opening.preferences, opening.viewState, opening.launch]).then(
  ([preferences, viewState, launch]) => {
    restoreViewState(preferences, viewState);
    restoreSelection(launch);
  },
);
attempt(restored);
const listed = opening.servers.then((servers) => queryClient.setQueryData(serversQuery.queryKey, servers));
// With the servers and the font at hand, the first frame is a usable one.
// No top-level await, which `tsconfig.json` forbids: with one, WebKit can spin for ever if a reload meets an import.
void Promise.allSettled([restored, listed, document.fonts.load("13px Inter")]).then(() =>
  createRoot(document.getElementById("root") as HTMLElement).render(
    <QueryClientProvider client={queryClient}>
      <Boundary>
        <App />
      </Boundary>
    </QueryClientProvider>,
  ),
);
