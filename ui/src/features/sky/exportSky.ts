import { pickPath, rpc } from "../../backend";
import { showToast } from "../../state/toasts";
import { CanvasPainter, prepare } from "./paint/canvas";
import { SvgPainter } from "./paint/svg";
import type { Stage } from "./Stage";

const PNG_DENSITY = 2;

/** Saves the view as it stands, to a file that the user picks. */
export async function exportSky(stage: Stage, format: "png" | "svg") {
  const still = stage.still();
  const path = still && (await pickPath("save", `sky.${format}`));
  if (!still || !path) return;
  let data: string;
  if (format === "svg") {
    const painter = new SvgPainter(still.size, still.background);
    still.paint(painter);
    data = painter.toString();
  } else {
    const canvas = document.createElement("canvas");
    still.paint(new CanvasPainter(prepare(canvas, still.size, PNG_DENSITY, still.background)));
    data = canvas.toDataURL("image/png").replace(/^.*,/, "");
  }
  await rpc("sky_export", { path, data, base64: format === "png" });
  showToast({ severity: "info", message: `Saved ${path}` });
}
