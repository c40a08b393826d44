import { useEffect } from "react";
import { rpc, toFailure } from "../../backend";
import type { AppInput, AppView } from "../../generated/api";
import { attempt } from "../../state/toasts";
import { type Emulation, stageColors, useFrameEmulation, widthOf } from "../../widgets/app/emulation";
import { LazyFrame, reloadApp } from "../../widgets/app/useLiveApp";

/** The app itself takes the first place, so that it does not start over. */
export const ORIGINAL = { name: "Light desktop", emulation: { theme: "light", size: "desktop" } } as const;

const COPIES = [
  { name: "Light phone", emulation: { theme: "light", size: "phone" } },
  { name: "Dark desktop", emulation: { theme: "dark", size: "desktop" } },
  { name: "Dark phone", emulation: { theme: "dark", size: "phone" } },
] as const;

/** In the ratio of their widths, so that all are drawn at about one scale. */
export const columnsOf = ({ host }: Emulation) =>
  (["desktop", "phone"] as const).map((size) => `minmax(0, ${widthOf({ host, size })}fr)`).join(" ");

const ignore = () => {};
/** A copy stays inline and in its place, whatever it asks. */
const HANDLERS = {
  requestMode: () => "inline" as const,
  setSupportedModes: ignore,
  setToolNames: ignore,
  close: ignore,
};

/** The same call's app in the other theme and size. Rust gives them the replies that the original got. */
export function Copies({ app, input, areShown }: { app: AppView; input: AppInput | undefined; areShown: boolean }) {
  const chosen = useFrameEmulation();
  const { load } = app;
  const isDue = app.frame !== null && areShown !== app.copies.length > 0;
  useEffect(() => {
    if (!isDue) return;
    const setting = rpc("app_set_copies", { load, names: areShown ? COPIES.map(({ name }) => name) : [] });
    // The app may have been closed or replaced meanwhile.
    attempt(setting.catch((error) => toFailure(error).code === "notFound" || Promise.reject(error)));
  }, [load, areShown, isDue]);
  if (!areShown) return null;
  return COPIES.map(({ name, emulation: own }) => {
    const emulation = { ...chosen, ...own };
    const [copy, width] = [app.copies.find((copy) => copy.name === name), widthOf(emulation)];
    return (
      <div key={name} className="app-scene" data-copy={name} data-step={copy?.step} style={stageColors(emulation)}>
        <div className="app-thread" style={{ maxWidth: width }}>
          <div className="app-frame">
            {copy && input && (
              <LazyFrame
                key={copy.load}
                {...HANDLERS}
                {...{ input, emulation, width }}
                item={app.item}
                load={copy.load}
                step={copy.step}
                frame={copy.frame}
                mode="inline"
                caption={name}
                reload={() => reloadApp(app)}
              />
            )}
          </div>
        </div>
      </div>
    );
  });
}
