import { AppWindow, LayoutGrid } from "lucide-react";
import { useEffect, useEffectEvent } from "react";
import { ToggleButton } from "react-aria-components";
import type { AppView } from "../../generated/api";
import { modeKey, showApp, useOpenApps } from "../../state/apps";
import { useShortcutAction } from "../../state/palette";
import { readViewState, useViewState, writeViewState } from "../../state/viewState";
import { reloadApp } from "../../widgets/app/useLiveApp";
import { ServerName } from "../../widgets/ServerName";
import { AppPanel, callAgain } from "./AppPanel";
import { Gallery } from "./Gallery";
import "./apps.css";

/** The Apps view. It lies over the middle pane and is only ever hidden, so that open apps keep running. */
export function AppsLayer({ isShown }: { isShown: boolean }) {
  const apps = useOpenApps();
  const [shownId] = useViewState<number | null>("app-shown", null);
  const shown = apps.find(({ id }) => id === shownId);
  useShowNewest(apps);
  return (
    <div className="apps" data-shown={isShown}>
      {isShown && shown && <Keys app={shown} />}
      {apps.length > 0 && (
        <nav className="app-tabs" aria-label="Open apps">
          <ToggleButton className="segment" isSelected={!shown} onPress={() => showApp(null)}>
            <LayoutGrid size={11} aria-hidden /> All apps
          </ToggleButton>
          {apps.map((app) => (
            <ToggleButton key={app.id} className="segment" isSelected={app === shown} onPress={() => showApp(app.id)}>
              <AppWindow size={11} aria-hidden className={app.halted ? "tone-error" : undefined} />
              <span className="muted">
                <ServerName server={app.item.server} />
              </span>{" "}
              {app.item.key}
            </ToggleButton>
          ))}
        </nav>
      )}
      <div className="app-panels">
        {apps.map((app) => (
          <AppPanel key={app.id} app={app} isShown={isShown && app === shown} />
        ))}
        {isShown && !shown && <Gallery />}
      </div>
    </div>
  );
}

function Keys({ app }: { app: AppView }) {
  useShortcutAction("Reload the app", "Mod+r", () => reloadApp(app));
  useShortcutAction("Call the app's tool again", "Mod+R", () => callAgain(app));
  return null;
}

/** The user's new call brings its app to the front, unless that floats there already. */
function useShowNewest(apps: AppView[]) {
  const newest = Math.max(0, ...apps.map(({ call }) => call));
  const show = useEffectEvent(() => {
    const app = apps.find(({ call }) => call === newest);
    if (!app) return;
    writeViewState("app-newest", newest);
    if (app.isUnasked) return;
    if (readViewState(modeKey(app.item)) === "pip") writeViewState("app-shown", app.id);
    else showApp(app.id);
  });
  useEffect(() => {
    if (newest > (readViewState<number>("app-newest") ?? 0)) show();
  }, [newest]);
}
