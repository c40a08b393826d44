import type { Shape } from "../schema/shape";
import { Control } from "./Control";
import type { Draft } from "./draft";
import "./form.css";

export function Form(props: { shape: Shape; draft: Draft; onChange: (draft: Draft) => void }) {
  return (
    <div className="form stack">
      {props.shape.kind === "union" && (
        <p className="field-help tone-warning">
          The schema is a union at its root. Some hosts refuse such a tool: an object with a union inside is safer.
        </p>
      )}
      <Control {...props} path="" optional={false} />
    </div>
  );
}
