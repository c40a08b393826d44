import type { ComponentType } from "react";
import { EvalsView } from "../../features/evals/EvalsView";
import { FuzzView } from "../../features/pressure/FuzzView";
import { LoadView } from "../../features/pressure/LoadView";
import { SavedView } from "../../features/saved-calls/SavedView";
import { type TestKind, useTestKind } from "../../state/tests";

const KINDS: Record<TestKind, ComponentType> = {
  "Saved calls": SavedView,
  Evals: EvalsView,
  Fuzz: FuzzView,
  Load: LoadView,
};

export function TestsView() {
  const View = KINDS[useTestKind()[0]];
  return <View />;
}
