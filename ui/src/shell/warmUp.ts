import { followTopics } from "../backend";
import { loadDeferred } from "../components/deferred";
import { formatCount } from "../lib/format";
import { attempt } from "../state/toasts";
import { formatTokens } from "../widgets/cost/format";

/** Starts what the first frame did without, so that the first connection does not wait for it. */
export function warmUp() {
  // Rust then names every topic, so the first frame's answers are asked for again and no change is missed.
  attempt(followTopics());
  loadDeferred();
  void document.fonts.load('12px "JetBrains Mono"');
  formatCount(0);
  formatTokens(0);
}
