import { useViewState } from "../../state/viewState";
import type { Mode } from "./chart";
import type { LensName } from "./lenses";
import type { Measure } from "./scene";

export const useArrangement = () => useViewState<Mode>("sky.arrangement", "server");

export const useMeasure = () => useViewState<Measure>("sky.measure", "tokens");

export const useLensName = () => useViewState<LensName>("sky.lens", "none");
