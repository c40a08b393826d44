// What lies behind the stars: the night or the paper, its graticule, and the bounds of constellations.

import { type Chart, NAMES_FROM, type View } from "./chart";
import { type Camera, hull, type Point, project, type Size, step } from "./paint/geometry";
import type { Painter } from "./paint/painter";
import type { Palette } from "./paint/palette";

/** For an export. On the screen, the background of `.sky` shows through the canvas. */
export function paintBackdrop(painter: Painter, palette: Palette, { width, height }: Size) {
  painter.glow({ x: width / 2, y: height / 2 }, Math.hypot(width, height) * 0.85, palette.centre, 1);
}

export function paintGround(painter: Painter, chart: Chart, { camera }: View) {
  const { scene, palette, mode, highlighted, forward, lens } = chart;
  if (mode === "flow") return;
  const reach = Math.hypot(scene.width, scene.height) * camera.k;
  if (reach < 14_000) (palette.dark ? paintDial : paintCoordinates)(painter, palette, camera, reach);

  for (const { color, server, outline, spacing } of !palette.dark && mode === "server" ? scene.constellations : []) {
    const bounds = roundedBounds(outline, camera, Math.min(26, 8 + spacing * camera.k * 0.25));
    const alpha = highlighted || lens || (forward && forward !== server) ? 0.4 : 1;
    painter.area(bounds, color, 0.06 * alpha);
    painter.path([...bounds, ...bounds.slice(0, 1)], { color, alpha: 0.55 * alpha, width: 0.9, dash: [5, 2, 1, 2] });
  }
  for (const { radius, color, spacing, ...centre } of scene.groups) {
    const haze = Math.max(palette.dark ? 0.3 : 0, 1 - (spacing * camera.k) / (NAMES_FROM * 2));
    const alpha = haze * (highlighted || lens ? 0.05 : palette.dark ? 0.42 : 0.1);
    if (alpha > 0 && radius * camera.k < 400)
      painter.glow(project(camera, centre), radius * camera.k * 2.6, color, alpha);
  }
}

function paintDial(painter: Painter, { grid }: Palette, centre: Point, reach: number) {
  const outer = reach * 0.42;
  for (const share of [0.34, 0.67, 1]) painter.outline("circle", centre, outer * share, { color: grid });
  for (let tick = 0; tick < 120; tick++) {
    const angle = (tick * Math.PI) / 60;
    const inner = tick % 10 === 0 ? outer * 0.34 : outer - 6;
    painter.path([step(centre, angle, inner), step(centre, angle, outer)], { color: grid, alpha: tick % 10 ? 1 : 0.5 });
  }
}

/** Parallels and meridians around a pole above the sheet, as an atlas prints them, with one parallel graduated. */
function paintCoordinates(painter: Painter, { grid }: Palette, centre: Point, reach: number) {
  const pole = step(centre, -Math.PI / 2, reach * 1.25);
  const place = (radius: number, hours: number) => step(pole, Math.PI / 2 + hours * 0.1, radius * reach);
  const span = (count: number) => Array.from({ length: count * 2 + 1 }, (_, at) => at - count);
  for (const parallel of span(5)) {
    painter.path(
      span(27).map((third) => place(1.25 + parallel * 0.125, third / 3)),
      { color: grid, width: 0.8 },
    );
  }
  for (const hour of span(9)) painter.path([place(0.6, hour), place(1.9, hour)], { color: grid, width: 0.8 });
  for (const tenth of span(90)) {
    const length = (tenth % 5 ? 2.5 : 5) / reach;
    painter.path([place(1.25 - length, tenth / 10), place(1.25 + length, tenth / 10)], { color: grid });
  }
}

function roundedBounds(outline: Point[], camera: Camera, margin: number): Point[] {
  const around = (corner: Point) => Array.from({ length: 20 }, (_, at) => step(corner, (at * Math.PI) / 10, margin));
  return hull(outline.flatMap((corner) => around(project(camera, corner))));
}
