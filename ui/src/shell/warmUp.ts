import { loadDeferred } from "../components/deferred";
import { formatCount } from "../lib/format";
import { formatTokens } from "../widgets/cost/format";

/** Loads what the first frame did without, so that the first connection does not wait for it. */
export function warmUp() {
  loadDeferred();
  void document.fonts.load('12px "JetBrains Mono"');
  formatCount(0);
  formatTokens(0);
}
