import type { Topic } from "../generated/api";

/** The pause between redraws in a burst, which leaves the page time for the user. */
const FIRST_REST_MS = 100;
/**
 * What a server or an app can change without pause, and how long its rest may grow meanwhile. Nobody can read rows that
 * fly past, and drawing them would slow their recording.
 */
const LONGEST_REST_MS: Partial<Record<Topic, number>> = { timeline: 400, calls: 100, apps: 100, chatStream: 100 };

/** Passes changes on to `announce`: the first at once, and those that follow without pause after a rest. */
export function paced(announce: (topics: Topic[]) => void): (topics: Topic[]) => void {
  const resting = new Map<Topic, { hasChanged: boolean; timer: ReturnType<typeof setTimeout> }>();
  const rest = (topic: Topic, ms: number) => {
    const longest = LONGEST_REST_MS[topic];
    if (longest === undefined) return;
    const wake = () => {
      if (!resting.get(topic)?.hasChanged) return void resting.delete(topic);
      rest(topic, Math.min(2 * ms, longest));
      announce([topic]);
    };
    clearTimeout(resting.get(topic)?.timer);
    resting.set(topic, { hasChanged: false, timer: setTimeout(wake, ms) });
  };
  return (topics) => {
    for (const [topic, state] of resting) state.hasChanged ||= topics.includes(topic);
    const due = topics.filter((topic) => !resting.has(topic));
    // A call that begins or ends should not be ahead of its row.
    if (due.includes("calls") && resting.get("timeline")?.hasChanged) due.push("timeline");
    for (const topic of due) rest(topic, FIRST_REST_MS);
    announce(due);
  };
}
