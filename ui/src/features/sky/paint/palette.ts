const VARIABLES = {
  edge: "--sky-edge",
  centre: "--sky-centre",
  ground: "--sky-ground",
  grid: "--sky-grid",
  ink: "--sky-ink",
  label: "--sky-label",
  text: "--text",
  accent: "--accent",
  warning: "--warning",
  error: "--error",
  ok: "--ok",
};

export type Palette = Record<keyof typeof VARIABLES, string> & { dark: boolean };

const context = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;

/** A CSS variable's value as `#rrggbb`, however the style sheet spells it. */
export function cssColor(variable: string): string {
  context.fillStyle = getComputedStyle(document.documentElement).getPropertyValue(variable);
  return context.fillStyle;
}

export function readPalette(dark: boolean): Palette {
  const colors = Object.entries(VARIABLES).map(([name, variable]) => [name, cssColor(variable)]);
  return { ...Object.fromEntries(colors), dark };
}
