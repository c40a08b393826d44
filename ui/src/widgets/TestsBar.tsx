import type { ReactNode } from "react";
import { Segments } from "../components/Segments";
import { TEST_KINDS, useTestKind } from "../state/tests";
import "./tests-bar.css";

/** The first line of the Tests view: the kinds of test, then the controls of the one on show. */
export function TestsBar({ children }: { children?: ReactNode }) {
  const [kind, setKind] = useTestKind();
  return (
    <div className="tests-bar row">
      <Segments label="Kind of test" options={TEST_KINDS} value={kind} onChange={setKind} />
      <span className="grow" />
      {children}
    </div>
  );
}
