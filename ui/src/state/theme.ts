import { useLayoutEffect } from "react";
import { useViewState, writeViewState } from "./viewState";

export type Theme = "system" | "dark" | "light";

export const setTheme = (theme: Theme) => writeViewState("theme", theme);

/** Names the chosen theme on the root element, which `followTheme` watches. */
export function useChosenTheme() {
  const [theme] = useViewState<Theme>("theme", "system");
  useLayoutEffect(() => {
    const { dataset } = document.documentElement;
    if (theme === "dark" || theme === "light") dataset.theme = theme;
    else delete dataset.theme;
  }, [theme]);
}
