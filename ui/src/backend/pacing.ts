import type { Topic } from "../generated/api";
import { clamp } from "../lib/lists";

/** The pause between redraws in a burst, which leaves the page time for the user. */
const FIRST_REST_MS = 100;
/** In a flood, a message is in its capture about this long after it has arrived. */
const RECORDING_LAG_MS = 30;
/**
 * What a server or an app can change without pause, and how long its rest may grow meanwhile. Nobody can read rows that
 * fly past, and drawing them would slow their recording.
 */
const LONGEST_REST_MS: Partial<Record<Topic, number>> = { timeline: 400, calls: 100, apps: 100, chatStream: 100 };

/** Passes changes on to `announce`: the first at once, and those that follow without pause after a rest. */
export function paced(announce: (topics: Topic[]) => void): (topics: Topic[]) => void {
  const resting = new Map<Topic, { hasChanged: boolean; timer: ReturnType<typeof setTimeout> }>();
  const rest = (topic: Topic, ms: number, hasChanged = false) => {
    const longest = LONGEST_REST_MS[topic];
    if (longest === undefined) return;
    const wake = () => {
      if (!resting.get(topic)?.hasChanged) return void resting.delete(topic);
      rest(topic, clamp(2 * ms, FIRST_REST_MS, longest));
      announce([topic]);
    };
    clearTimeout(resting.get(topic)?.timer);
    resting.set(topic, { hasChanged, timer: setTimeout(wake, ms) });
  };
  return (topics) => {
    for (const [topic, state] of resting) state.hasChanged ||= topics.includes(topic);
    const due = topics.filter((topic) => !resting.has(topic));
    // A call that begins or ends should not be far ahead of its row.
    const timeline = resting.get("timeline");
    if (due.includes("calls") && timeline) rest("timeline", RECORDING_LAG_MS, timeline.hasChanged);
    for (const topic of due) rest(topic, FIRST_REST_MS);
    announce(due);
  };
}
