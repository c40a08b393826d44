import type { ReactNode } from "react";
import { ContextGauge } from "../context/ContextGauge";
import type { Chart } from "./chart";
import { type Shape, svgShape } from "./paint/painter";
import { SHAPES } from "./scene";

/** Explains the shapes that are in this sky, and the colours when servers mingle. */
export function Legend({ chart: { scene, mingled } }: { chart: Chart }) {
  const kinds = Object.entries(SHAPES).filter(([, shape]) => scene.bodies.some((body) => body.shape === shape));
  return (
    <div className="sky-bar sky-legend">
      <ul className="grow">
        {mingled &&
          scene.servers.map(([first]) => (
            <li key={first?.server} className="sky-legend-server" style={{ color: first?.color }}>
              {first?.server}
            </li>
          ))}
        {kinds.map(([kind, shape]) => (
          <Entry key={kind} shape={shape}>
            {kind}
          </Entry>
        ))}
        {scene.bodies.some(({ findings }) => findings.length) && (
          <Entry shape="circle" className="sky-finding tone-warning">
            finding
          </Entry>
        )}
      </ul>
      <ContextGauge />
    </div>
  );
}

function Entry({ shape, className, children }: { shape: Shape; className?: string; children: ReactNode }) {
  return (
    <li className={className}>
      <svg width="14" height="14" aria-hidden="true">
        <path d={svgShape(shape, { x: 7, y: 7 }, 3.7)} />
      </svg>
      {children}
    </li>
  );
}
