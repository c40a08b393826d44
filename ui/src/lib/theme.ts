import { create } from "zustand";

export type Scheme = "dark" | "light";

const SERVER_COLORS = 8;

/** The scheme in force. A canvas reads the CSS variables again when it changes. */
export const useScheme = create<Scheme>(() => "dark");

/** Follows the system's scheme, unless `data-theme` on the root element names one. */
export function followTheme() {
  const root = document.documentElement;
  const prefersLight = matchMedia("(prefers-color-scheme: light)");
  const apply = () => {
    const wanted = root.dataset.theme ?? (prefersLight.matches ? "light" : "dark");
    const scheme = wanted === "light" ? "light" : "dark";
    root.dataset.scheme = scheme;
    useScheme.setState(scheme, true);
  };
  prefersLight.addEventListener("change", apply);
  new MutationObserver(apply).observe(root, { attributeFilter: ["data-theme"] });
  apply();
}

export const serverColorVariable = (index: number) => `--server-${index % SERVER_COLORS}`;

export const serverColor = (index: number) => `var(${serverColorVariable(index)})`;
