import type { ReactNode } from "react";
import type { LikenessMethod, Relation } from "../../generated/api";
import { ContextGauge } from "../../widgets/cost/ContextGauge";
import { LikenessNote } from "../../widgets/LikenessNote";
import type { Chart } from "./chart";
import { LINE_LOOKS } from "./lines";
import { type Shape, svgShape } from "./paint/painter";
import { SHAPES } from "./scene";

export function Legend({ chart, method }: { chart: Chart | undefined; method: LikenessMethod }) {
  return (
    <div className="sky-bar sky-legend">
      {chart && <Entries chart={chart} />}
      <div className="row">
        <div className="grow">{chart?.mode !== "flow" && <LikenessNote method={method} />}</div>
        <ContextGauge />
      </div>
    </div>
  );
}

/** Explains the colours, shapes and lines that are in this sky. */
function Entries({ chart }: { chart: Chart }) {
  const { scene, mode, lens, palette } = chart;
  const kinds = Object.entries(SHAPES).filter(([, shape]) => scene.bodies.some((body) => body.shape === shape));
  const relations = (Object.keys(LINE_LOOKS) as Relation[]).filter((relation) =>
    scene.links.some((link) => link.relation === relation && (!lens || mode === "flow")),
  );
  const marks = [...(lens?.marks.values() ?? [])];
  return (
    <ul data-covers>
      {lens?.categories.map((category) => (
        <Entry key={category.name} shape="circle" frame={category.frame} color={palette[category.tone]}>
          {category.name} {marks.filter((mark) => mark.category === category).length}
        </Entry>
      ))}
      {lens && lens.confusions.length > 0 && (
        <LineEntry look={{ name: "wanted, to chosen", dash: [], hasArrow: true, width: 2 }} color={palette.error} />
      )}
      {!lens &&
        mode === "meaning" &&
        scene.constellations.map(({ server, name, color }) => (
          <li key={server} className="sky-legend-server" style={{ color }}>
            {name}
          </li>
        ))}
      {(lens || kinds.length < 2 ? [] : kinds).map(([kind, shape]) => (
        <Entry key={kind} shape={shape}>
          {kind}
        </Entry>
      ))}
      {!lens && scene.flagged.length > 0 && (
        <Entry frame="circle" color={palette.warning}>
          finding
        </Entry>
      )}
      {relations.map((relation) => (
        <LineEntry key={relation} look={LINE_LOOKS[relation]} color={relation === "fed" ? palette.accent : undefined} />
      ))}
    </ul>
  );
}

type EntryProps = { shape?: Shape; frame?: Shape | undefined; color?: string; children: ReactNode };

function Entry({ shape, frame, color, children }: EntryProps) {
  const centre = { x: 7, y: 7 };
  return (
    <li style={{ color }}>
      <svg width="14" height="14" aria-hidden="true">
        {shape && <path d={svgShape(shape, centre, frame ? 2 : 3.7)} />}
        {frame && <path className="stroked" d={svgShape(frame, centre, 4.6)} />}
      </svg>
      {children}
    </li>
  );
}

function LineEntry({ look, color }: { look: (typeof LINE_LOOKS)[Relation]; color: string | undefined }) {
  const { name, dash, hasArrow, isDouble, width } = look;
  return (
    <li style={{ color }}>
      <svg width="20" height="14" aria-hidden="true">
        <path
          className="stroked"
          d={isDouble ? "M1 5.5h17M1 8.5h17" : "M1 7.5h17"}
          strokeDasharray={dash.join()}
          strokeWidth={width}
        />
        {hasArrow && <path className="stroked" d="M14 4.5l4 3-4 3" />}
      </svg>
      {name}
    </li>
  );
}
