// The host that Merak pretends to be.
import type {
  McpUiDisplayMode,
  McpUiHostCapabilities,
  McpUiHostContext,
  McpUiStyles,
} from "@modelcontextprotocol/ext-apps/app-bridge";
import { type Scheme, useScheme } from "../../lib/theme";
import { useViewState } from "../../state/viewState";
import namedHosts from "./hosts.json";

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

export type HostId = keyof typeof namedHosts;

/** What is known of a real host. A pair of values is one for each theme, the light first. */
type Host = {
  label: string;
  /** What it calls itself to an app. */
  name: string;
  size: Size;
  /** Of its conversation, on a desktop. */
  width: number;
  maxHeight: number;
  off: Feature[];
  hasOpenAi: boolean;
  /** The colour behind the app. */
  backdrop: string[];
  variables: Record<string, string | string[]>;
  remark: string;
  date: string | null;
  sources: string[];
};
export const HOSTS = namedHosts as Record<HostId, Host>;

export const SIZES = {
  desktop: { label: "Desktop", platform: "desktop" },
  panel: { label: "Side panel", platform: "web" },
  phone: { label: "Phone", platform: "mobile" },
  pane: { label: "Whole pane", platform: "desktop" },
} as const;
export type Size = keyof typeof SIZES;

export type Emulation = {
  host: HostId;
  theme: Scheme | "window";
  size: Size;
  locale: string;
  timeZone: string;
  chat: boolean;
  streamsInput: boolean;
  off: Feature[];
};

/** As one frame has it, with a theme that is settled. */
export type FrameEmulation = Emulation & { theme: Scheme };

const { locale, timeZone } = Intl.DateTimeFormat().resolvedOptions();
export const USUAL: Emulation = {
  host: "merak",
  theme: "window",
  size: "desktop",
  locale: locale.replace(/-u-.*/, ""),
  timeZone,
  chat: true,
  streamsInput: false,
  off: [],
};

/** All that choosing a named host sets. */
export const asHost = (host: HostId) => ({ host, size: HOSTS[host].size, off: HOSTS[host].off });

export const useEmulation = () => useViewState("app-host", USUAL);

export function useFrameEmulation(): FrameEmulation {
  const [emulation] = useEmulation();
  const scheme = useScheme();
  return { ...emulation, theme: emulation.theme === "window" ? scheme : emulation.theme };
}

/** In CSS pixels. The whole pane has none of its own. */
export const widthOf = ({ host, size }: Pick<Emulation, "host" | "size">) =>
  ({ desktop: HOSTS[host].width, panel: 480, phone: 360, pane: undefined })[size];

export const hostModes = ({ off }: Emulation) => MODES.filter((mode) => !off.includes(mode));

export const hostCapabilities = ({ off }: Emulation): McpUiHostCapabilities =>
  Object.fromEntries(Object.entries(CAPABILITIES).filter(([name]) => !off.includes(name as Feature)));

/** The most that an app may grow to, where its height is its own to choose. */
export const maxHeight = ({ host }: Emulation, mode: Mode) => (mode === "pip" ? 400 : HOSTS[host].maxHeight);

export type Box = { width: number; height: number };

export function hostContext(emulation: FrameEmulation, mode: Mode, box: Box): McpUiHostContext {
  const { platform } = SIZES[emulation.size];
  const touch = platform === "mobile";
  const variables = styleVariables(emulation);
  return {
    theme: emulation.theme,
    ...(Object.keys(variables).length > 0 && { styles: { variables: variables as McpUiStyles } }),
    displayMode: mode,
    availableDisplayModes: hostModes(emulation),
    containerDimensions: mode === "fullscreen" ? box : { width: box.width, maxHeight: maxHeight(emulation, mode) },
    locale: emulation.locale,
    timeZone: emulation.timeZone,
    userAgent: emulation.host,
    platform,
    deviceCapabilities: { touch, hover: !touch },
    safeAreaInsets: { top: 0, right: 0, bottom: touch && mode === "fullscreen" ? 34 : 0, left: 0 },
  };
}

/** What the probe inside a frame makes the browser seem to be, which no message of the bridge can do. */
export type Look = ReturnType<typeof lookOf>;

export const lookOf = (emulation: FrameEmulation, mode: Mode) => ({
  theme: emulation.theme,
  locale: emulation.locale,
  timeZone: emulation.timeZone,
  touch: emulation.size === "phone",
  hasOpenAi: HOSTS[emulation.host].hasOpenAi,
  backdrop: backdropOf(emulation),
  maxHeight: mode === "fullscreen" ? 0 : maxHeight(emulation, mode),
});

type HostAndTheme = Pick<FrameEmulation, "host" | "theme">;

const inTheme = (value: string | string[], theme: Scheme) =>
  typeof value === "string" ? value : (value[theme === "dark" ? 1 : 0] ?? "");

export const backdropOf = ({ host, theme }: HostAndTheme) => inTheme(HOSTS[host].backdrop, theme);

function styleVariables({ host, theme }: HostAndTheme): Record<string, string> {
  const entries = Object.entries(HOSTS[host].variables);
  return Object.fromEntries(entries.map(([name, value]) => [name, inTheme(value, theme)]));
}

/** For the conversation that is drawn around an app. */
export const stageColors = (emulation: HostAndTheme): Record<string, string> => ({
  ...styleVariables({ ...emulation, host: "merak" }),
  ...styleVariables(emulation),
  "--backdrop": backdropOf(emulation),
});
