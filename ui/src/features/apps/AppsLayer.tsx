import { AppWindow, LayoutGrid } from "lucide-react";
import { useEffect, useEffectEvent } from "react";
import { ToggleButton } from "react-aria-components";
import type { AppView } from "../../generated/api";
import { itemId } from "../../state/selection";
import { readViewState, useViewState, writeViewState } from "../../state/viewState";
import { useAction } from "../palette/registry";
import { AppPanel, callAgain, reloadApp } from "./AppPanel";
import { modeKey, showApp, useOpenApps } from "./actions";
import { Gallery } from "./Gallery";
import "./apps.css";

/** The Apps view. It lies over the middle pane and is only ever hidden, so that open apps keep running. */
export function AppsLayer({ isShown }: { isShown: boolean }) {
  const apps = useOpenApps();
  const [shownId] = useViewState<string | null>("app-shown", null);
  const shown = apps.find(({ item }) => itemId(item) === shownId);
  useShowNewest(apps);
  return (
    <div className="apps" data-shown={isShown}>
      {shown && <Keys app={shown} />}
      {apps.length > 0 && (
        <nav className="app-tabs" aria-label="Open apps">
          <ToggleButton className="segment" isSelected={!shown} onPress={() => showApp(null)}>
            <LayoutGrid size={11} aria-hidden /> All apps
          </ToggleButton>
          {apps.map((app) => (
            <ToggleButton
              key={itemId(app.item)}
              className="segment"
              isSelected={app === shown}
              onPress={() => showApp(app.item)}
            >
              <AppWindow size={11} aria-hidden className={app.halted ? "tone-error" : undefined} />
              <span className="muted">{app.item.server}</span> {app.item.key}
            </ToggleButton>
          ))}
        </nav>
      )}
      <div className="app-panels">
        {apps.map((app) => (
          <AppPanel key={itemId(app.item)} app={app} isShown={isShown && app === shown} />
        ))}
        {isShown && !shown && <Gallery />}
      </div>
    </div>
  );
}

function Keys({ app }: { app: AppView }) {
  useAction("Reload the app", "Mod+r", () => reloadApp(app));
  useAction("Call the app's tool again", "Mod+R", () => callAgain(app));
  return null;
}

/** A new call brings its app to the front, unless that floats there already. */
function useShowNewest(apps: AppView[]) {
  const newest = Math.max(0, ...apps.map(({ call }) => call));
  const show = useEffectEvent(() => {
    const app = apps.find(({ call }) => call === newest);
    if (!app) return;
    writeViewState("app-newest", newest);
    if (readViewState(modeKey(app.item)) === "pip") writeViewState("app-shown", itemId(app.item));
    else showApp(app.item);
  });
  useEffect(() => {
    if (newest > (readViewState<number>("app-newest") ?? 0)) show();
  }, [newest]);
}
