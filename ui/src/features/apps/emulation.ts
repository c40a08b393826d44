// The host that Merak pretends to be.
import type {
  McpUiDisplayMode,
  McpUiHostCapabilities,
  McpUiHostContext,
  McpUiStyles,
} from "@modelcontextprotocol/ext-apps/app-bridge";
import { type Scheme, useScheme } from "../../lib/theme";
import { useViewState } from "../../state/viewState";

export type Mode = McpUiDisplayMode;
export const MODES: Mode[] = ["inline", "fullscreen", "pip"];

const CONTENT = { text: {}, image: {}, audio: {}, resource: {}, resourceLink: {} };

export const CAPABILITIES = {
  serverTools: { listChanged: true },
  serverResources: { listChanged: true },
  openLinks: {},
  downloadFile: {},
  message: CONTENT,
  updateModelContext: { ...CONTENT, structuredContent: {} },
  viewState: { maxBytes: 65_536 },
  logging: {},
} satisfies McpUiHostCapabilities;

export type Feature = keyof typeof CAPABILITIES | Mode;
export const FEATURES = [...Object.keys(CAPABILITIES), "fullscreen", "pip"] as Feature[];

export const SIZES = {
  desktop: { label: "Desktop 736", width: 736, platform: "desktop" },
  panel: { label: "Side panel 480", width: 480, platform: "web" },
  phone: { label: "Phone 360", width: 360, platform: "mobile" },
  pane: { label: "Whole pane", width: undefined, platform: "desktop" },
} as const;

export type Emulation = {
  theme: Scheme | "window";
  size: keyof typeof SIZES;
  locale: string;
  timeZone: string;
  chat: boolean;
  streamsInput: boolean;
  off: Feature[];
};

const { locale, timeZone } = Intl.DateTimeFormat().resolvedOptions();
export const USUAL: Emulation = {
  theme: "window",
  size: "desktop",
  locale: locale.replace(/-u-.*/, ""),
  timeZone,
  chat: true,
  streamsInput: false,
  off: [],
};

export const useEmulation = () => useViewState("app-host", USUAL);

export function useHostTheme(): Scheme {
  const [{ theme }] = useEmulation();
  const scheme = useScheme();
  return theme === "window" ? scheme : theme;
}

export const hostModes = ({ off }: Emulation) => MODES.filter((mode) => !off.includes(mode));

export const hostCapabilities = ({ off }: Emulation): McpUiHostCapabilities =>
  Object.fromEntries(Object.entries(CAPABILITIES).filter(([name]) => !off.includes(name as Feature)));

/** The most that an app may grow to, where its height is its own to choose. */
export const maxHeight = (mode: Mode) => (mode === "pip" ? 400 : 720);

export function hostContext(emulation: Emulation, theme: Scheme, mode: Mode, box: Box): McpUiHostContext {
  const { platform } = SIZES[emulation.size];
  const touch = platform === "mobile";
  return {
    theme,
    styles: { variables: styleVariables(theme) as McpUiStyles },
    displayMode: mode,
    availableDisplayModes: hostModes(emulation),
    containerDimensions: mode === "fullscreen" ? box : { width: box.width, maxHeight: maxHeight(mode) },
    locale: emulation.locale,
    timeZone: emulation.timeZone,
    userAgent: "merak",
    platform,
    deviceCapabilities: { touch, hover: !touch },
    safeAreaInsets: { top: 0, right: 0, bottom: touch && mode === "fullscreen" ? 34 : 0, left: 0 },
  };
}

export type Box = { width: number; height: number };

const COLORS = {
  "background-primary": ["#ffffff", "#141926"],
  "background-secondary": ["#f3f4f8", "#1d2333"],
  "background-tertiary": ["#e7e9f1", "#282f42"],
  "background-inverse": ["#1a2036", "#eef1f8"],
  "text-primary": ["#1a2036", "#e6e9f3"],
  "text-secondary": ["#566079", "#a0a9c0"],
  "text-tertiary": ["#69728a", "#8a93ab"],
  "text-inverse": ["#ffffff", "#141926"],
  "text-info": ["#2753c2", "#8fb4ff"],
  "text-danger": ["#b8232f", "#ff8589"],
  "text-success": ["#17703c", "#8fdca8"],
  "text-warning": ["#9a4d00", "#f5a962"],
  "border-primary": ["#d5d9e5", "#343c54"],
  "border-secondary": ["#e4e7f0", "#282f42"],
  "ring-primary": ["#2753c2", "#8fb4ff"],
};

/** A host may leave variables out, and an app must have fallbacks, so the rarer ones are left out here too. */
export function styleVariables(theme: Scheme): Record<string, string> {
  const colors = Object.entries(COLORS).map(([name, pair]) => [`--color-${name}`, pair[theme === "dark" ? 1 : 0]]);
  return { ...Object.fromEntries(colors), "--border-radius-md": "8px", "--border-radius-lg": "12px" };
}
