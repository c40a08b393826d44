import { restorePanes, showView } from "./layout";
import { useViewState, writeViewState } from "./viewState";

export const TEST_KINDS = ["Saved calls", "Evals", "Fuzz", "Load"] as const;

export type TestKind = (typeof TEST_KINDS)[number];

export const useTestKind = () => useViewState<TestKind>("test-kind", "Saved calls");

export function showTests(kind: TestKind) {
  restorePanes();
  writeViewState("test-kind", kind);
  showView("tests");
}
